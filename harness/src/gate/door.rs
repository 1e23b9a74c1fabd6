//! The gate's HTTPS side, for real programs. It listens on loopback, with a certificate and
//! tokens that are made for this run.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use applyrace_scenarios::Time;
use applyrace_scenarios::format::Code;
use bytes::Bytes;
use http::{Method, Response, header};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tower::BoxError;

use super::forward::impersonating;
use super::traffic::{Counted, Traffic};
use super::{Caller, Reply, Request};
use crate::error::{Result, io};
use crate::server::{Link, PINNED};

/// The API server's own limit is 3 MiB.
const MAX_BODY_BYTES: usize = 8 << 20;

pub(crate) type Outgoing = Response<UnsyncBoxBody<Bytes, BoxError>>;

/// A program's request for a resource.
pub(crate) struct Knock {
    pub(crate) request: http::Request<Bytes>,
    /// When its token was made and how old it was then, if the token says.
    pub(crate) dated: Option<(Time, Time)>,
    /// Dropping this closes the connection.
    pub(crate) respond: oneshot::Sender<Outgoing>,
}

pub(crate) struct Door {
    pub(crate) url: String,
    pub(crate) ca_pem: String,
    hall: Arc<Hall>,
    /// Dropping it ends the listener and every connection.
    _listener: JoinSet<()>,
}

struct Hall {
    link: Link,
    traffic: Arc<Traffic>,
    /// For each secret, the program that holds it.
    lines: Mutex<HashMap<String, mpsc::UnboundedSender<Knock>>>,
}

/// A secret for one program's token.
pub(crate) fn new_secret() -> String {
    format!("applyrace-{:032x}", rand::random::<u128>())
}

/// A token that says when it was made, so that a program can keep it past its time.
pub(crate) fn dated_token(secret: &str, made: Time, age: Time) -> String {
    format!("{secret}.{}.{}", made.as_millis(), age.as_millis())
}

impl Door {
    pub(crate) async fn open(link: Link) -> Result<Self> {
        let (acceptor, ca_pem) = tls().map_err(std::io::Error::other).map_err(io("make the gate's certificate"))?;
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(io("listen on loopback"))?;
        let url = format!("https://{}", listener.local_addr().map_err(io("listen on loopback"))?);
        let hall = Arc::new(Hall { link, traffic: Arc::default(), lines: Mutex::default() });
        let mut task = JoinSet::new();
        task.spawn(hall.clone().accept(listener, acceptor));
        Ok(Self { url, ca_pem, hall, _listener: task })
    }

    /// The requests that bear `secret`, for as long as the receiver is kept.
    pub(crate) fn listen(&self, secret: &str) -> mpsc::UnboundedReceiver<Knock> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut lines = self.hall.lines();
        lines.retain(|_, line| !line.is_closed());
        lines.insert(secret.to_owned(), sender);
        receiver
    }

    pub(crate) fn traffic(&self) -> &Traffic {
        &self.hall.traffic
    }

    /// Streams the server's answer, keeping `guard` for as long as that lasts.
    pub(crate) async fn pass(
        &self,
        request: &http::Request<Bytes>,
        caller: &Caller,
        guard: impl Send + 'static,
    ) -> Result<Outgoing, BoxError> {
        self.hall.pass(request, caller, guard).await
    }
}

fn tls() -> Result<(TlsAcceptor, String), BoxError> {
    let rcgen::CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    let provider = rustls::crypto::CryptoProvider::get_default().ok_or("no crypto provider")?;
    let config = rustls::ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![cert.der().clone()], PrivatePkcs8KeyDer::from(signing_key.serialize_der()).into())?;
    Ok((Arc::new(config).into(), cert.pem()))
}

/// `None` for a reply that is none.
pub(crate) fn outgoing(reply: &Reply) -> Option<Outgoing> {
    let Reply::Answer(answer) = reply else { return None };
    Some(answer.raw.clone().map(|body| Full::new(body).map_err(BoxError::from).boxed_unsync()))
}

impl Hall {
    fn lines(&self) -> MutexGuard<'_, HashMap<String, mpsc::UnboundedSender<Knock>>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn accept(self: Arc<Self>, listener: TcpListener, acceptor: TlsAcceptor) {
        let mut connections = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            while connections.try_join_next().is_some() {}
            stream.set_nodelay(true).ok();
            let (hall, handshake) = (self.clone(), acceptor.accept(Counted::new(stream, self.traffic.clone())));
            // A connection that fails is the program's to report.
            connections.spawn(async move {
                let service = hyper::service::service_fn(|request| hall.answer(request));
                hyper::server::conn::http1::Builder::new()
                    .serve_connection(TokioIo::new(handshake.await.ok()?), service)
                    .await
                    .ok()
            });
        }
    }

    async fn answer(&self, request: http::Request<Incoming>) -> Result<Outgoing, BoxError> {
        let refuse = |reply: Reply| outgoing(&reply).ok_or_else(|| BoxError::from("refused"));
        let bearer =
            request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let mut parts = bearer.unwrap_or_default().split('.');
        let line = parts.next().and_then(|secret| self.lines().get(secret).filter(|line| !line.is_closed()).cloned());
        let Some(line) = line else { return refuse(Reply::unauthorized()) };
        let mut times = parts.filter_map(|millis| millis.parse().ok().map(Time::millis));
        let dated = times.next().zip(times.next());

        let (head, body) = request.into_parts();
        let request = http::Request::from_parts(head, Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes());
        if Request::parse(&request, &PINNED).is_some() {
            let (respond, response) = oneshot::channel();
            line.send(Knock { request, dated, respond }).map_err(|_| "the program has ended")?;
            Ok(response.await?)
        } else if request.method() == Method::GET {
            // Discovery is not scheduled.
            self.pass(&request, &Caller::admin(), self.traffic.busy()).await
        } else {
            refuse(Reply::error(Code::Status(405), "the gate passes only requests for resources, and discovery", None))
        }
    }

    async fn pass(
        &self,
        request: &http::Request<Bytes>,
        caller: &Caller,
        guard: impl Send + 'static,
    ) -> Result<Outgoing, BoxError> {
        let response = self.link.open(impersonating(request, caller).ok_or("the user's name is not valid")?).await?;
        let keep_guard = move |cause| {
            let _kept = &guard;
            BoxError::from(cause)
        };
        Ok(response.map(|body| body.map_err(keep_guard).boxed_unsync()))
    }
}
