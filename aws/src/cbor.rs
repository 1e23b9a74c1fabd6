//! The newest SDKs speak CBOR to a few services, and moto speaks only JSON to those.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use ciborium::Value as Cbor;
use http::{HeaderValue, header};
use serde_json::{Value, json};

use crate::action::AwsAction;
use crate::models::Model;

pub(crate) const PROTOCOL_HEADER: &str = "smithy-protocol";
const EPOCH_TAG: u64 = 1;

pub fn to_json(body: &[u8]) -> Value {
    fn convert(value: Cbor) -> Value {
        match value {
            Cbor::Tag(_, inner) => convert(*inner),
            Cbor::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Cbor::Array(items) => items.into_iter().map(convert).collect(),
            Cbor::Map(entries) => {
                entries.into_iter().filter_map(|(key, value)| Some((key.into_text().ok()?, convert(value)))).collect()
            }
            scalar => json!(scalar),
        }
    }
    ciborium::from_reader(body).map_or(json!({}), convert)
}

/// The same request, for moto.
pub(crate) fn as_json_request(request: &http::Request<Bytes>, action: &AwsAction) -> http::Request<Bytes> {
    let mut json = http::Request::new(Bytes::from(to_json(request.body()).to_string()));
    *json.method_mut() = http::Method::POST;
    let target = format!("{}.{}", action.model.metadata.target_prefix, action.name);
    let headers = json.headers_mut();
    headers.extend(request.headers().get(header::AUTHORIZATION).map(|value| (header::AUTHORIZATION, value.clone())));
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-amz-json-1.0"));
    headers.extend(target.parse().ok().map(|target| (header::HeaderName::from_static("x-amz-target"), target)));
    json
}

/// A reply in JSON, for the client.
pub(crate) fn as_cbor_response(response: &http::Response<Bytes>, action: &AwsAction) -> http::Response<Bytes> {
    let body = serde_json::from_slice(response.body()).unwrap_or(json!({}));
    let shape = action.model.operations.get(&action.name).map_or("", |operation| &operation.output.shape);
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    ciborium::into_writer(&typed(&body, shape, &action.model), &mut bytes).ok();
    let mut cbor = http::Response::new(Bytes::from(bytes));
    (*cbor.status_mut(), *cbor.extensions_mut()) = (response.status(), response.extensions().clone());
    let headers = cbor.headers_mut();
    headers.insert(PROTOCOL_HEADER, HeaderValue::from_static("rpc-v2-cbor"));
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/cbor"));
    headers.extend(
        response
            .headers()
            .iter()
            .filter(|(name, _)| name.as_str().starts_with("x-amzn-"))
            .map(|(a, b)| (a.clone(), b.clone())),
    );
    cbor
}

/// JSON does not tell a time from a number, and CBOR has to.
fn typed(value: &Value, shape: &str, model: &Model) -> Cbor {
    let shape = model.shapes.get(shape);
    let inner = |name: &str| shape.map_or("", |shape| &shape.members.get(name).unwrap_or(&shape.member).shape);
    match (value, shape.map_or("", |shape| &shape.r#type)) {
        (Value::Array(items), _) => Cbor::Array(items.iter().map(|item| typed(item, inner(""), model)).collect()),
        (Value::Object(members), _) => {
            Cbor::Map(members.iter().map(|(name, it)| (name.as_str().into(), typed(it, inner(name), model))).collect())
        }
        (Value::Null, _) => Cbor::Null,
        (_, "timestamp") => Cbor::Tag(EPOCH_TAG, Box::new(value.as_f64().unwrap_or_default().into())),
        (Value::Number(number), "double" | "float") => number.as_f64().unwrap_or_default().into(),
        (Value::String(text), "blob") => Cbor::Bytes(BASE64_STANDARD.decode(text).unwrap_or_default()),
        (scalar, _) => Cbor::serialized(scalar).unwrap_or(Cbor::Null),
    }
}
