//! One provider process, started as the tool would start it.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use applyrace_programs::Supervised;
use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::ChildStderr;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use crate::waiters::Waiters;
use crate::wire::{MAX_MESSAGE_BYTES, Protocol, Raw};
use crate::{Launcher, Provider, ProviderReply, ProviderRequest, lock};

/// A provider refuses to start without this. It is no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const START_DEADLINE: Duration = Duration::from_secs(60);
const LAST_WORDS_DEADLINE: Duration = Duration::from_secs(5);
/// With no tool to filter its log, a provider would write out every step.
const LOG_LEVELS: [&str; 3] = ["TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"];

/// How a process has ended.
#[derive(Clone, Default)]
enum ProcessEnding {
    #[default]
    Running,
    Panicked(String),
    Other,
}

pub(crate) struct ProviderProcess {
    pub(crate) protocol: Protocol,
    pub(crate) id: u32,
    child: Mutex<Option<Supervised>>,
    channel: Channel,
    ending: watch::Receiver<ProcessEnding>,
    _reading: JoinSet<()>,
}

impl ProviderProcess {
    pub(crate) async fn start(launcher: &Launcher, waiters: &Waiters) -> io::Result<Self> {
        let process = tokio::time::timeout(START_DEADLINE, Self::connect(launcher)).await??;
        if let Err(cause) = waiters.shorten(process.id, &launcher.executable) {
            tracing::info!(%cause, "a provider's waiters take their real time");
        }
        Ok(process)
    }

    async fn connect(launcher: &Launcher) -> io::Result<Self> {
        let mut command = (launcher.command)();
        command.env("TF_PLUGIN_MAGIC_COOKIE", COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "6,5");
        command.envs(LOG_LEVELS.map(|name| (name, "off"))).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Supervised::spawn(command)?;
        let pipes = child.child().stdout.take().zip(child.child().stderr.take());
        let (stdout, stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (mut reading, (ended, ending)) = (JoinSet::new(), watch::channel(ProcessEnding::Running));
        reading.spawn(async move { drop(ended.send(last_words(stderr).await)) });

        let (mut stdout, mut greeting) = (BufReader::new(stdout), String::new());
        stdout.read_line(&mut greeting).await?;
        reading.spawn(async move { drop(tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await) });
        let (protocol, path) = match greeting.split('|').collect::<Vec<_>>()[..] {
            [_, "5", "unix", path, ..] => (Protocol::Five, path),
            [_, "6", "unix", path, ..] => (Protocol::Six, path),
            _ => return Err(io::Error::other("it does not answer as a provider of protocol 5 or 6")),
        };
        let path = PathBuf::from(path);
        let connector = tower::service_fn(move |_| {
            let path = path.clone();
            async move { UnixStream::connect(path).await.map(TokioIo::new) }
        });
        let channel = Endpoint::from_static("http://provider").connect_with_connector(connector).await;
        let channel = channel.map_err(io::Error::other)?;
        reading.spawn(drain_output(channel.clone()));
        let id = child.id().unwrap_or_default();
        Ok(Self { protocol, id, child: Mutex::new(Some(child)), channel, ending, _reading: reading })
    }

    /// The whole of it.
    pub(crate) async fn schema(&self) -> Result<Bytes, Status> {
        self.ask(ProviderRequest::new(self.protocol.schema_path(), Bytes::new())).await
    }

    /// An older provider does not know the call, and has none.
    pub(crate) async fn identity_schemas(&self) -> Bytes {
        let path = format!("/tfplugin{}.Provider/GetResourceIdentitySchemas", self.protocol.number());
        self.ask(ProviderRequest::new(&path, Bytes::new())).await.unwrap_or_default()
    }

    /// After a call has failed with `status`: whether that is because the process has gone, and what it said if it panicked.
    pub(crate) async fn death(&self, status: &Status) -> Option<Option<String>> {
        let is_its_own = status.code() == Code::Unimplemented || std::error::Error::source(status).is_none();
        let (mut ending, deadline) =
            (self.ending.clone(), if is_its_own { Duration::ZERO } else { LAST_WORDS_DEADLINE });
        let ended = tokio::time::timeout(deadline, ending.wait_for(|it| !matches!(it, ProcessEnding::Running))).await;
        Some(if let ProcessEnding::Panicked(words) = &*ended.ok()?.ok()? { Some(words.clone()) } else { None })
    }

    pub(crate) fn is_running(&self) -> bool {
        lock(&self.child).is_some() && matches!(*self.ending.borrow(), ProcessEnding::Running)
    }

    pub(crate) fn end(&self) {
        lock(&self.child).take();
    }
}

#[async_trait]
impl Provider for ProviderProcess {
    async fn call(
        &self,
        ProviderRequest { method, path, request, .. }: ProviderRequest,
    ) -> Result<ProviderReply, Status> {
        let path = path.parse().map_err(|_| Status::unimplemented(path))?;
        let (mut client, request) = (client(self.channel.clone()).await?, Request::new(request));
        Ok(if method.is_streamed() {
            ProviderReply::Stream(client.server_streaming(request, path, Raw).await?.into_inner().boxed())
        } else {
            ProviderReply::One(client.unary(request, path, Raw).await?.into_inner())
        })
    }
}

async fn client(channel: Channel) -> Result<Grpc<Channel>, Status> {
    let mut client = Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    client.ready().await.map_err(|cause| Status::from_error(cause.into()))?;
    Ok(client)
}

/// A provider that prints blocks once nobody takes its output.
async fn drain_output(channel: Channel) {
    let path = http::uri::PathAndQuery::from_static("/plugin.GRPCStdio/StreamStdio");
    let Ok(mut client) = client(channel).await else { return };
    let Ok(mut output) = client.server_streaming(Request::new(Bytes::new()), path, Raw).await else { return };
    while let Ok(Some(_)) = output.get_mut().message().await {}
}

/// Reads its log to the end.
async fn last_words(log: ChildStderr) -> ProcessEnding {
    let (mut lines, mut ending) = (BufReader::new(log).split(b'\n'), ProcessEnding::Other);
    while let Ok(Some(line)) = lines.next_segment().await {
        if line.starts_with(b"panic: ") {
            ending = ProcessEnding::Panicked(String::from_utf8_lossy(&line).into_owned());
        }
    }
    ending
}
