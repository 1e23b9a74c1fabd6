//! Holds the stand-ins to the real programs.

mod controllers;
mod webhooks;

use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::BodyExt;
use serde_json::Value;

const DEADLINE: Duration = Duration::from_secs(90);

/// `line` is a method and a path, and `body` is YAML.
fn request(line: &str, body: &str) -> http::Request<Bytes> {
    let (method, path) = line.split_once(' ').unwrap();
    let body: Value = serde_saphyr::from_str(body).unwrap();
    let content_type = match method {
        "PATCH" if body.is_array() => "application/json-patch+json",
        "PATCH" if path.contains("fieldManager") => "application/apply-patch+yaml",
        "PATCH" => "application/merge-patch+json",
        _ => "application/json",
    };
    let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
    request.body(body.to_string().into()).unwrap()
}

/// Straight to a server.
async fn send(client: &kube::Client, request: http::Request<Bytes>) -> (u16, Value) {
    let response = client.send(request.map(|body| body.to_vec().into())).await.unwrap();
    let (status, body) = (response.status().as_u16(), response.into_body().collect().await.unwrap().to_bytes());
    (status, serde_json::from_slice(&body).unwrap_or_default())
}

/// What `look` gives once that is `wanted`, or at the deadline. The real programs act in their own time.
async fn eventually<T: PartialEq>(wanted: &T, mut look: impl AsyncFnMut() -> T) -> T {
    let start = Instant::now();
    loop {
        let seen = look().await;
        if seen == *wanted || start.elapsed() > DEADLINE {
            return seen;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
