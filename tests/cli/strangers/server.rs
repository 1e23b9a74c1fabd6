//! A loopback server that writes down what it is asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    /// Such as `127.0.0.1:1234`.
    pub host: String,
    /// Empty if it speaks plain HTTP.
    pub certificate: String,
    heads: Arc<Mutex<String>>,
}

/// The files of a folder, for those who send this `Authorization`.
pub struct Files {
    pub folder: PathBuf,
    pub authorization: &'static str,
}

impl Server {
    /// With no `files`, it asks everyone for a password.
    pub fn start(files: Option<Files>) -> Self {
        Self::serving(files, None, String::new())
    }

    pub fn start_with_tls() -> Self {
        applyrace_programs::install_crypto();
        let builder = ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(identity.signing_key.serialize_der()).unwrap();
        let config = builder.with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key);
        Self::serving(None, Some(Arc::new(config.unwrap())), identity.cert.pem())
    }

    fn serving(files: Option<Files>, tls: Option<Arc<ServerConfig>>, certificate: String) -> Self {
        let (listener, heads) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<String>>::default());
        let server = Self { host: listener.local_addr().unwrap().to_string(), certificate, heads: heads.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                match tls.clone().map(ServerConnection::new) {
                    Some(connection) => answer(StreamOwned::new(connection.unwrap(), stream), files.as_ref(), &heads),
                    None => answer(stream, files.as_ref(), &heads),
                }
            }
        });
        server
    }

    /// The heads of all requests so far.
    pub fn heard(&self) -> String {
        self.heads.lock().unwrap().clone()
    }
}

fn answer(mut stream: impl Read + Write, files: Option<&Files>, heads: &Mutex<String>) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n");
    *heads.lock().unwrap() += &format!("{head}\n");
    let path = head.split([' ', '?']).nth(1).unwrap_or_default().trim_start_matches('/');
    let (status, body) = match files.filter(|files| head.contains(files.authorization)) {
        Some(files) => std::fs::read(files.folder.join(path)).map_or((404, Vec::new()), |body| (200, body)),
        None => (401, Vec::new()),
    };
    let head = format!(
        "HTTP/1.1 {status} -\r\nwww-authenticate: Basic\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat()).ok();
}
