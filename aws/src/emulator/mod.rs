//! moto, in a process of its own in the sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use applyrace_engine::error::{Error, Result, io};
use applyrace_model::json::{items, text};
use applyrace_programs::Supervised;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::header;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout, Command};

use crate::action::AwsAction;
use crate::terms::AccountRegion;

/// The first is the one that is run.
const SCRIPTS: [(&str, &str); 12] = [
    ("serve.py", include_str!("serve.py")),
    ("corrections.py", include_str!("corrections.py")),
    ("duplicates.py", include_str!("duplicates.py")),
    ("patching.py", include_str!("patching.py")),
    ("mend_apigateway.py", include_str!("mend_apigateway.py")),
    ("mend_cloudfront.py", include_str!("mend_cloudfront.py")),
    ("mend_compute.py", include_str!("mend_compute.py")),
    ("mend_data.py", include_str!("mend_data.py")),
    ("mend_elasticache.py", include_str!("mend_elasticache.py")),
    ("mend_identity.py", include_str!("mend_identity.py")),
    ("mend_network.py", include_str!("mend_network.py")),
    ("mend_storage.py", include_str!("mend_storage.py")),
];
const SETTINGS: [(&str, &str); 6] = [
    ("MOTO_ACM_VALIDATION_WAIT", "0"),
    ("MOTO_IAM_LOAD_MANAGED_POLICIES", "true"),
    ("S3_IGNORE_SUBDOMAIN_BUCKETNAME", "true"),
    ("MOTO_ALLOW_NONEXISTENT_REGION", "true"),
    ("AWS_ACCESS_KEY_ID", "applyrace"),
    ("AWS_SECRET_ACCESS_KEY", "made-up"),
];
/// The first call of a service compiles its code.
const DEADLINE: Duration = Duration::from_secs(180);

/// A call of the harness's own, in botocore's terms.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Question {
    pub(crate) service: String,
    pub(crate) action: String,
    #[serde(default)]
    pub(crate) with: Value,
    /// A JMESPath into the reply.
    #[serde(default = "whole")]
    pub(crate) pick: String,
    /// The id that each of these functions of moto's is to make up.
    #[serde(default)]
    pub(crate) fixed: BTreeMap<String, String>,
}

fn whole() -> String {
    "@".to_owned()
}

impl Question {
    pub(crate) fn new(service: &str, action: &str, with: Value, pick: &str) -> Self {
        Self { service: service.into(), action: action.into(), with, pick: pick.into(), fixed: BTreeMap::new() }
    }
}

/// The process that runs moto.
pub struct Emulator {
    requests: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
    /// How many answers are still to be read: that of the emulator's start, and that of any request whose future was
    /// dropped.
    unread: usize,
    /// Whether it has had a call since the last snapshot or restore. If not, there is nothing to keep or to undo.
    is_touched: bool,
    _process: Supervised,
}

impl Emulator {
    /// Starts moto with `command`, which is its Python, in the private folder `dir`. It loads while other things are
    /// made ready, and so do the services that the resource `types` are named after.
    pub fn start(mut command: Command, dir: &Path, account: &str, types: &BTreeSet<String>) -> Result<Self> {
        let words = types.iter().filter_map(|kind| kind.strip_prefix("aws_")?.split('_').next());
        let words: BTreeSet<&str> = words.collect();
        let start = || {
            SCRIPTS.iter().try_for_each(|(name, text)| std::fs::write(dir.join(name), text))?;
            command.arg("-I").arg(dir.join(SCRIPTS[0].0)).arg(account).args(words).envs(SETTINGS).current_dir(dir);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut process = Supervised::spawn(command)?;
            let pipes = process.child().stdin.take().zip(process.child().stdout.take());
            let (requests, answers) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
            Ok(Self {
                requests,
                answers: BufReader::new(answers).lines(),
                unread: 1,
                is_touched: false,
                _process: process,
            })
        };
        start().map_err(io("start the AWS emulator"))
    }

    async fn exchange(&mut self, request: Value) -> Result<Value> {
        self.is_touched = true;
        let exchange = async {
            self.requests.write_all(format!("{request}\n").as_bytes()).await.ok()?;
            self.unread += 1;
            loop {
                let line = self.answers.next_line().await.ok()??;
                self.unread -= 1;
                if self.unread == 0 {
                    return serde_json::from_str(&line).ok();
                }
            }
        };
        let answer = tokio::time::timeout(DEADLINE, exchange).await.ok().flatten();
        answer.ok_or_else(|| Error::Server("the AWS emulator has stopped answering".to_owned()))
    }

    /// `None` if moto lacks the call, or breaks on it.
    pub(crate) async fn send(
        &mut self,
        request: &http::Request<Bytes>,
        action: &AwsAction,
    ) -> Result<Option<http::Response<Bytes>>> {
        let is_passed =
            |name: &header::HeaderName| ![header::HOST, header::EXPECT, header::TRANSFER_ENCODING].contains(name);
        let headers = request.headers().iter().filter(|(name, _)| is_passed(name));
        let headers: Vec<_> = headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
        let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("127.0.0.1");
        let url = format!("http://{host}{}", request.uri().path_and_query().map_or("/", |path| path.as_str()));
        let (method, body) = (request.method().as_str(), BASE64_STANDARD.encode(request.body()));
        let mut request = json!({"do": "send", "method": method, "url": url, "headers": headers, "body": body});
        (request["account"], request["call"]) = (json!(action.place.account), json!(action.digest().to_string()));
        let answer = self.exchange(request).await?;
        let status = answer["status"].as_u64().and_then(|status| u16::try_from(status).ok());
        let Some(status) = status.filter(|status| *status < 500) else { return Ok(None) };
        let mut response = http::Response::builder().status(status);
        for pair in items(&answer["headers"]) {
            response = response.header(text(&pair[0]), text(&pair[1]));
        }
        Ok(response.body(BASE64_STANDARD.decode(text(&answer["body"])).unwrap_or_default().into()).ok())
    }

    /// `None` if the call is refused.
    pub(crate) async fn ask(&mut self, place: &AccountRegion, question: &Question) -> Result<Option<Value>> {
        let mut request = json!(question);
        (request["do"], request["region"], request["account"]) =
            (json!("ask"), json!(place.region), json!(place.account));
        Ok(self.exchange(request).await?.get_mut("found").map(Value::take))
    }

    pub(crate) async fn snapshot(&mut self) -> Result<()> {
        self.settle("snapshot").await
    }

    pub(crate) async fn restore(&mut self) -> Result<()> {
        self.settle("restore").await
    }

    /// After either order, the account is as it was at the last snapshot.
    async fn settle(&mut self, order: &str) -> Result<()> {
        if self.is_touched {
            self.exchange(json!({"do": order})).await?;
            self.is_touched = false;
        }
        Ok(())
    }
}
