//! Frees the cluster IP of a Service that has gone.
//!
//! The server keeps an IPAddress object for each, and a loop of its own repairs those from a cache of Services. When
//! that cache trails a deletion, the loop makes the object again, and takes a minute to see that nothing owns it.

use applyrace_engine::api::Answer;
use applyrace_engine::error::Result;
use applyrace_model::json::{items, text};
use applyrace_model::{ObjectId, known};
use http::Method;
use serde_json::json;

use super::ServerConnection;

pub(super) fn refused_as_taken(answer: &Answer) -> Option<String> {
    if answer.status != 422 {
        return None;
    }
    let message = text(&answer.body["message"]);
    let (address, _) =
        message.split_once("failed to allocate IP ")?.1.split_once(": provided IP is already allocated")?;
    Some(address.to_owned())
}

/// False if a Service has the address, or the server keeps no such objects.
pub(super) async fn free_if_orphaned(connection: &ServerConnection, address: &str) -> Result<bool> {
    let path = format!("/apis/networking.k8s.io/v1/ipaddresses/{address}");
    let record = connection.get(&path).await?.body;
    let owner = &record["spec"]["parentRef"];
    if owner["resource"] != "services" {
        return Ok(false);
    }
    let service = ObjectId::one(&known::SERVICE, owner["namespace"].as_str(), text(&owner["name"]));
    if items(&connection.get(&service.path()).await?.body["spec"]["clusterIPs"]).contains(&json!(address)) {
        return Ok(false);
    }
    connection.write(Method::DELETE, &path, &json!({})).await.map(|_| true)
}
