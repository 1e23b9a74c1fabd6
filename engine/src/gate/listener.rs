//! The gate's HTTPS side, for real programs. It listens on loopback, with a certificate and
//! tokens that are made for this run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use applyrace_model::Time;
use bytes::Bytes;
use http::header;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use super::traffic::{Counted, Traffic};
use crate::api::{BoxError, Caller, Passthrough, Reply, Route, Streamed};
use crate::error::{Result, io};

/// Well over what a server accepts.
const MAX_BODY_BYTES: usize = 8 << 20;

/// A program's request for a resource.
pub struct HeldRequest {
    /// The request as it was sent.
    pub request: http::Request<Bytes>,
    /// When its token was made and how old it was then, if the token says.
    pub dated: Option<(Time, Time)>,
    /// Whom its token is for, if that is not the program's own identity.
    pub subject: Option<String>,
    /// The port of the connection, on the program's side.
    pub port: u16,
    /// The answer to give if no API knows the request.
    pub refusal: Option<Reply>,
    /// Dropping this closes the connection.
    pub respond: oneshot::Sender<Streamed>,
}

/// The HTTPS server that real programs take for their API.
pub struct Listener {
    /// The certificate that a program must trust.
    pub ca_pem: String,
    router: Arc<Router>,
    acceptor: TlsAcceptor,
    /// Dropping it ends the listener and every connection.
    accepting: RefCell<JoinSet<()>>,
}

/// Hands one program's requests to the trial, for a server of another protocol.
#[derive(Clone)]
pub struct Inlet {
    router: Arc<Router>,
    secret: String,
}

impl Inlet {
    /// The count of bytes on its connections.
    pub fn traffic(&self) -> &Arc<Traffic> {
        &self.router.traffic
    }

    /// Takes note of why its server accepts no more connections.
    pub fn fail(&self, cause: std::io::Error) {
        self.router.failure.get_or_init(|| cause);
    }

    /// Keeps `busy` until the program has the request.
    pub async fn hold(&self, request: http::Request<Bytes>, port: u16, busy: Arc<()>) -> Result<Streamed, BoxError> {
        let (program, (respond, response)) = (self.router.programs().get(&self.secret).cloned(), oneshot::channel());
        let held = HeldRequest { request, dated: None, subject: None, port, refusal: None, respond };
        program.and_then(|program| program.send(held).ok()).ok_or("the program has ended")?;
        drop(busy);
        Ok(response.await?)
    }
}

/// What the connections share.
struct Router {
    api: Box<dyn Passthrough>,
    traffic: Arc<Traffic>,
    /// Why no more connections are accepted.
    failure: OnceLock<std::io::Error>,
    /// For each secret, the program that holds it.
    programs: Mutex<HashMap<String, mpsc::UnboundedSender<HeldRequest>>>,
}

/// A secret for one program's token.
pub fn new_secret() -> String {
    format!("applyrace-{:032x}", rand::random::<u128>())
}

/// A token that says when it was made, so that a program can keep it past its time.
pub fn dated_token(secret: &str, made: Time, age: Time) -> String {
    format!("{secret}.{}.{}", made.as_millis(), age.as_millis())
}

/// A token of someone else's, which is dated only if it is kept. `subject` has no dot.
pub fn token_of(subject: &str, secret: &str, made: Option<Time>) -> String {
    format!("{}.{subject}", made.map_or(format!("{secret}.."), |made| dated_token(secret, made, Time::ZERO)))
}

/// Turns a socket that a sandbox has opened into one that this runtime can accept on.
pub fn in_this_runtime(socket: &std::net::TcpListener) -> Result<TcpListener> {
    socket.try_clone().and_then(TcpListener::from_std).map_err(io("listen in the sandbox"))
}

impl Listener {
    /// Makes a listener that has no socket yet.
    pub fn open(api: Box<dyn Passthrough>) -> Result<Self> {
        let (acceptor, ca_pem) = tls().map_err(std::io::Error::other).map_err(io("make the gate's certificate"))?;
        let router =
            Arc::new(Router { api, traffic: Arc::default(), failure: OnceLock::new(), programs: Mutex::default() });
        Ok(Self { ca_pem, router, acceptor, accepting: RefCell::default() })
    }

    /// Serves on a socket of a sandbox's network.
    pub fn accept_on(&self, socket: &std::net::TcpListener) -> Result<()> {
        self.accepting.borrow_mut().spawn(self.router.clone().accept(in_this_runtime(socket)?, self.acceptor.clone()));
        Ok(())
    }

    /// A way for another server to hand in requests, as those of the program that holds `secret`.
    pub fn inlet(&self, secret: &str) -> Inlet {
        Inlet { router: self.router.clone(), secret: secret.to_owned() }
    }

    /// The requests that bear `secret`, for as long as the receiver is kept.
    pub fn listen(&self, secret: &str) -> mpsc::UnboundedReceiver<HeldRequest> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut programs = self.router.programs();
        programs.retain(|_, program| !program.is_closed());
        programs.insert(secret.to_owned(), sender);
        receiver
    }

    /// Why the listener accepts no more connections, if it has stopped.
    pub fn failure(&self) -> Option<&std::io::Error> {
        self.router.failure.get()
    }

    /// The count of bytes on its connections.
    pub fn traffic(&self) -> &Traffic {
        &self.router.traffic
    }

    /// The API's answer to a credential that is not accepted.
    pub fn unauthorized(&self) -> Reply {
        self.router.api.unauthorized()
    }

    /// Streams the server's answer, keeping `guard` for as long as that lasts.
    pub async fn pass(
        &self,
        request: &http::Request<Bytes>,
        caller: &Caller,
        guard: impl Send + 'static,
    ) -> Result<Streamed, BoxError> {
        self.router.pass(request, caller, guard).await
    }
}

/// A TLS server for 127.0.0.1, and its self-signed certificate in PEM.
pub fn tls() -> Result<(TlsAcceptor, String), BoxError> {
    let rcgen::CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    Ok((acceptor(vec![cert.der().clone()], &signing_key)?, cert.pem()))
}

/// A TLS server with the given certificates.
pub fn acceptor(chain: Vec<CertificateDer<'static>>, key: &rcgen::KeyPair) -> Result<TlsAcceptor, BoxError> {
    // It is deprecated for lacking post-quantum algorithms. The alternative needs cmake to build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    Ok(Arc::new(config).into())
}

/// `None` for a reply that is none.
pub fn outgoing(reply: &Reply) -> Option<Streamed> {
    let Reply::Answer(answer) = reply else { return None };
    Some(answer.raw.clone().map(|body| Full::new(body).map_err(BoxError::from).boxed_unsync()))
}

impl Router {
    fn programs(&self) -> MutexGuard<'_, HashMap<String, mpsc::UnboundedSender<HeldRequest>>> {
        self.programs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn accept(self: Arc<Self>, listener: TcpListener, acceptor: TlsAcceptor) {
        let mut connections = JoinSet::new();
        loop {
            let (stream, peer) = match listener.accept().await {
                Ok(accepted) => accepted,
                Err(cause) if cause.kind() == ErrorKind::ConnectionAborted => continue,
                // The connections stay open, so that the program does not take this for an error of its own.
                Err(cause) => {
                    self.failure.get_or_init(|| cause);
                    return std::future::pending().await;
                }
            };
            while connections.try_join_next().is_some() {}
            stream.set_nodelay(true).ok();
            let (router, handshake) = (self.clone(), acceptor.accept(Counted::new(stream, self.traffic.clone())));
            // A connection that fails is the program's to report.
            connections.spawn(async move {
                let service = hyper::service::service_fn(|request| router.answer(request, peer.port()));
                hyper::server::conn::http1::Builder::new()
                    .serve_connection(TokioIo::new(handshake.await.ok()?), service)
                    .await
                    .ok()
            });
        }
    }

    async fn answer(&self, request: http::Request<Incoming>, port: u16) -> Result<Streamed, BoxError> {
        let refuse = |reply: Reply| outgoing(&reply).ok_or_else(|| BoxError::from("refused"));
        let bearer =
            request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let mut parts = bearer.unwrap_or_default().split('.');
        let program =
            parts.next().and_then(|secret| self.programs().get(secret).filter(|program| !program.is_closed()).cloned());
        let Some(program) = program else { return refuse(self.api.unauthorized()) };
        let [made, age] = [parts.next(), parts.next()].map(|millis| millis?.parse().ok().map(Time::millis));
        let (dated, subject) = (made.zip(age), parts.next().filter(|it| !it.is_empty()).map(str::to_owned));

        let (head, body) = request.into_parts();
        let request = http::Request::from_parts(head, Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes());
        // A request that this API refuses may still be another's, which only the program's runner can tell.
        let refusal = match self.api.route(&request) {
            Route::Hold => None,
            Route::Refuse(reply) => Some(reply),
            Route::Pass(caller) => return self.pass(&request, &caller, self.traffic.busy()).await,
        };
        let (respond, response) = oneshot::channel();
        program
            .send(HeldRequest { request, dated, subject, port, refusal, respond })
            .map_err(|_| "the program has ended")?;
        Ok(response.await?)
    }

    async fn pass(
        &self,
        request: &http::Request<Bytes>,
        caller: &Caller,
        guard: impl Send + 'static,
    ) -> Result<Streamed, BoxError> {
        let response = self.api.pass(request, caller).await?;
        let keep_guard = move |cause| {
            let _kept = &guard;
            cause
        };
        Ok(response.map(|body| body.map_err(keep_guard).boxed_unsync()))
    }
}
