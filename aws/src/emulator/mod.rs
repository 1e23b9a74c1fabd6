//! moto, in a process of its own in the sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::time::Duration;

use applyrace_engine::error::{Error, Result, io};
use applyrace_model::json::{items, text};
use applyrace_programs::{Confinement, Job, Moto, Scratch, Supervised};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::header;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};

use crate::action::AwsAction;
use crate::terms::AccountRegion;

/// The first is the one that is run.
const SCRIPTS: [(&str, &str); 13] = [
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
    ("mend_pipelines.py", include_str!("mend_pipelines.py")),
    ("mend_storage.py", include_str!("mend_storage.py")),
];
const SETTINGS: [(&str, &str); 7] = [
    ("MOTO_ACM_VALIDATION_WAIT", "0"),
    ("MOTO_IAM_LOAD_MANAGED_POLICIES", "true"),
    ("S3_IGNORE_SUBDOMAIN_BUCKETNAME", "true"),
    ("MOTO_ALLOW_NONEXISTENT_REGION", "true"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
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

/// What an emulator's account holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    /// It has not been told which account it is.
    Unprepared,
    Empty,
    /// It is as it was at the last snapshot.
    AsSaved,
    Touched,
}

/// The process that runs moto. It can serve one change after another, each from an empty account.
pub struct Emulator {
    requests: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
    /// Whether an answer is still to be read: that of a beginning, or of a request whose future was dropped.
    has_unread: bool,
    contents: Contents,
    /// The process is dropped before its sandbox.
    _process: Supervised,
    confinement: Confinement,
    _dir: Scratch,
}

impl Emulator {
    /// Starts moto in a sandbox of its own, which `confinement` has to keep off the network.
    pub fn start(moto: &Moto, confinement: Confinement) -> Result<Self> {
        let start = || {
            let dir = Scratch::new("moto").map_err(std::io::Error::other)?;
            SCRIPTS.iter().try_for_each(|(name, text)| std::fs::write(dir.path().join(name), text))?;
            let confinement = confinement.reading([moto.folder()]).writing([dir.path()]);
            let mut command = confinement.command(&moto.python(), Job::Client);
            command.env_clear().envs(SETTINGS).env("HOME", dir.path()).env("TMPDIR", dir.path());
            command.arg("-I").arg(dir.path().join(SCRIPTS[0].0)).current_dir(dir.path());
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut process = Supervised::spawn(command)?;
            let pipes = process.child().stdin.take().zip(process.child().stdout.take());
            let (requests, answers) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
            let (answers, contents) = (BufReader::new(answers).lines(), Contents::Unprepared);
            Ok(Self { requests, answers, has_unread: false, contents, _process: process, confinement, _dir: dir })
        };
        start().map_err(io("start the AWS emulator"))
    }

    /// Whether it is fit to serve a change that has to be confined.
    pub fn is_confined(&self) -> bool {
        self.confinement.protection().is_enforced()
    }

    /// Empties the account. It loads the services that the resource `types` are named after, while other things are
    /// made ready.
    pub async fn begin(&mut self, account: &str, types: &BTreeSet<String>) -> Result<()> {
        if self.contents != Contents::Empty {
            let words = types.iter().filter_map(|kind| kind.strip_prefix("aws_")?.split('_').next());
            self.tell(json!({"do": "begin", "account": account, "words": BTreeSet::from_iter(words)})).await?;
            self.contents = Contents::Empty;
        }
        Ok(())
    }

    /// A request that waited behind another could be read by a process that then ends, so each waits for its turn.
    async fn tell(&mut self, request: Value) -> Result<()> {
        if self.has_unread {
            self.answer().await?;
        }
        let (line, requests) = (format!("{request}\n"), &mut self.requests);
        within_deadline(async { requests.write_all(line.as_bytes()).await.ok() }).await?;
        self.has_unread = true;
        Ok(())
    }

    async fn answer(&mut self) -> Result<Value> {
        let answers = &mut self.answers;
        let answer = within_deadline(async { serde_json::from_str(&answers.next_line().await.ok()??).ok() }).await?;
        self.has_unread = false;
        Ok(answer)
    }

    async fn exchange(&mut self, request: Value) -> Result<Value> {
        self.contents = Contents::Touched;
        self.tell(request).await?;
        self.answer().await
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
        if self.contents == Contents::Touched {
            self.exchange(json!({"do": order})).await?;
            self.contents = Contents::AsSaved;
        }
        Ok(())
    }
}

async fn within_deadline<T>(work: impl Future<Output = Option<T>>) -> Result<T> {
    let done = tokio::time::timeout(DEADLINE, work).await.ok().flatten();
    done.ok_or_else(|| Error::Server("the AWS emulator has stopped answering".to_owned()))
}
