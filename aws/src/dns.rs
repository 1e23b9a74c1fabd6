//! Spares the aws provider its wait for a change to reach Route 53's name servers.
//!
//! The emulator has made the change when it answers, but the provider sleeps for 15 to 30 seconds before it asks. It
//! does not wait if the answer names no change (`internal/service/route53/record.go` and `zone.go`).

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, USER_AGENT};

use crate::action::AwsAction;

const CHANGES: [&str; 3] = ["ChangeResourceRecordSets", "CreateHostedZone", "DeleteHostedZone"];

/// Takes the `ChangeInfo` out of an answer to one of those calls.
pub(crate) fn skip_wait(response: &mut http::Response<Bytes>, request: &http::Request<Bytes>, action: &AwsAction) {
    // The releases that use the first version of Go's SDK would crash on such an answer.
    let agent = request.headers().get(USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
    if action.service != "route53" || !CHANGES.contains(&action.name.as_str()) || !agent.contains("aws-sdk-go-v2") {
        return;
    }
    let body = String::from_utf8_lossy(response.body()).into_owned();
    if let Some((start, rest)) = body.split_once("<ChangeInfo>")
        && let Some((_, end)) = rest.split_once("</ChangeInfo>")
    {
        *response.body_mut() = [start, end].concat().into();
        response.headers_mut().remove(CONTENT_LENGTH);
    }
}
