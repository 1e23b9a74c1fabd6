//! Requests to the API server, each with a deadline.

use std::time::Duration;

use applyrace_engine::api::Answer;
use applyrace_engine::error::{Error, Result};
use applyrace_model::json::{items, text};
use applyrace_model::{Kind, Kinds, ObjectId};
use bytes::Bytes;
use http::{Method, Request, Response, header};
use kube::client::Body;
use serde_json::Value;

use super::addresses;

/// Longer than the server's own limit of a minute on a request.
pub(super) const DEADLINE: Duration = Duration::from_secs(75);
const MANAGER: &str = "applyrace";

#[derive(Clone)]
pub(super) struct ServerConnection(kube::Client);

impl ServerConnection {
    pub(super) fn new(client: kube::Client) -> Self {
        Self(client)
    }

    /// Sends a request, and leaves its body to be streamed.
    pub(super) async fn open(&self, request: Request<Bytes>) -> Result<Response<Body>> {
        let asked = format!("{} {}", request.method(), request.uri().path());
        within_deadline(&asked, self.0.send(request.map(Body::from))).await
    }

    /// A request that fails only for an address that no Service has, is sent again once that is free.
    pub(super) async fn send(&self, request: Request<Bytes>) -> Result<Answer> {
        let start = std::time::Instant::now();
        loop {
            let answer = self.send_once(request.clone()).await?;
            let Some(address) = addresses::refused_as_taken(&answer) else { return Ok(answer) };
            if start.elapsed() > DEADLINE || !Box::pin(addresses::free_if_orphaned(self, &address)).await? {
                return Ok(answer);
            }
        }
    }

    async fn send_once(&self, request: Request<Bytes>) -> Result<Answer> {
        let (head, body) = self.open(request).await?.into_parts();
        Ok(Answer::new(Response::from_parts(head, within_deadline("a reply", body.collect_bytes()).await?)))
    }

    async fn call(&self, method: Method, path: &str, content_type: &str, body: Option<&Value>) -> Result<Answer> {
        let request = Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, content_type);
        let request =
            request.header(header::USER_AGENT, MANAGER).body(body.map(Value::to_string).unwrap_or_default().into());
        self.send(request.map_err(|cause| Error::Server(format!("cannot ask for {path}: {cause}")))?).await
    }

    pub(super) async fn get(&self, path: &str) -> Result<Answer> {
        self.call(Method::GET, path, "application/json", None).await
    }

    pub(super) async fn write(&self, method: Method, path: &str, body: &Value) -> Result<Answer> {
        let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        self.call(method, path, content_type, Some(body)).await
    }

    pub(super) async fn apply(&self, target: &ObjectId, manifest: &Value) -> Result<Answer> {
        self.apply_as(MANAGER, &target.path(), manifest).await
    }

    pub(super) async fn apply_as(&self, manager: &str, path: &str, manifest: &Value) -> Result<Answer> {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("force", "true"), ("fieldManager", manager)])
            .finish();
        self.call(Method::PATCH, &format!("{path}?{query}"), "application/apply-patch+yaml", Some(manifest)).await
    }

    /// Sends a SubjectAccessReview.
    pub(super) async fn allows(&self, review: &Value) -> Result<bool> {
        let answer = self.write(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", review).await?;
        Ok(answer.expect_success()?["status"]["allowed"] == true)
    }

    /// Every kind that the server stores, in every version, the preferred one first.
    pub(super) async fn discover(&self) -> Result<Kinds> {
        let groups = self.get("/apis").await?.expect_success()?;
        let versions = items(&groups["groups"]).iter().flat_map(|group| items(&group["versions"]));
        let paths = versions.map(|version| format!("/apis/{}", text(&version["groupVersion"])));
        let mut kinds = Kinds::default();
        for path in ["/api/v1".to_owned()].into_iter().chain(paths) {
            let list = self.get(&path).await?.body;
            for resource in items(&list["resources"]).iter().filter(|r| items(&r["verbs"]).contains(&"delete".into())) {
                let (name, plural) = (text(&resource["kind"]), text(&resource["name"]));
                if !plural.contains('/') {
                    kinds.add(Kind::new(text(&list["groupVersion"]), name, plural, resource["namespaced"] == true));
                }
            }
        }
        Ok(kinds)
    }
}

async fn within_deadline<T>(what: &str, future: impl Future<Output = Result<T, kube::Error>>) -> Result<T> {
    match tokio::time::timeout(DEADLINE, future).await {
        Ok(result) => result.map_err(|cause| Error::Server(format!("no answer to {what}: {cause}"))),
        Err(_) => Err(Error::Server(format!("no answer to {what} in {} seconds", DEADLINE.as_secs()))),
    }
}

/// Asks again until the answer is yes. The first asks follow at once, as most waits are that short.
pub(super) async fn until(what: &str, mut is_done: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let start = std::time::Instant::now();
    while !is_done().await? {
        let waited = start.elapsed();
        if waited > DEADLINE {
            return Err(Error::Server(format!("{what} did not take effect in {} seconds", DEADLINE.as_secs())));
        }
        if waited > Duration::from_millis(5) {
            tokio::time::sleep((waited / 4).min(Duration::from_millis(50))).await;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use applyrace_k3s::{Cluster, ClusterChoice};
    use applyrace_programs::Programs;

    use super::*;

    #[tokio::test]
    async fn the_table_of_kinds_is_what_the_pinned_server_has() {
        let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
        let table = |kinds: &Kinds| -> String {
            let scope = |namespaced| if namespaced { "Namespaced" } else { "Cluster" };
            kinds
                .iter()
                .map(|k| format!("{} {} {} {}\n", k.api_version(), k.name, k.plural, scope(k.namespaced)))
                .collect()
        };
        let found = table(&ServerConnection::new(cluster.client()).discover().await.unwrap());
        assert!(found == table(&applyrace_model::BUILT_IN), "kinds.txt should hold:\n{found}");
    }
}
