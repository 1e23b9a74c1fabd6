//! What an HTTP request asks of the API server.

use applyrace_engine::api::{Access, Call};
use applyrace_model::json::{entries, text};
use applyrace_model::{Kind, Kinds, ObjectId, System, Verb};
use bytes::Bytes;
use http::Method;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::protobuf;

/// Requests to these groups are questions, though they are sent as POST.
const REVIEW_GROUPS: [&str; 2] = ["authorization.k8s.io", "authentication.k8s.io"];

const DISCOVERY: &str = "discovery";

/// `None` for what is no request for a resource: discovery, health, the version.
pub fn parse(raw: &http::Request<Bytes>, kinds: &Kinds) -> Option<Call> {
    let verb = match *raw.method() {
        Method::GET => Verb::Get,
        Method::POST => Verb::Post,
        Method::PUT => Verb::Put,
        Method::PATCH => Verb::Patch,
        Method::DELETE => Verb::Delete,
        _ => return None,
    };
    let segments: Vec<_> = raw
        .uri()
        .path()
        .split('/')
        .filter(|s| !s.is_empty())
        .map(|s| percent_decode_str(s).decode_utf8_lossy())
        .collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let (group, version, rest) = match &segments[..] {
        ["api", version, rest @ ..] => ("", *version, rest),
        ["apis", group, version, rest @ ..] => (*group, *version, rest),
        _ => return None,
    };
    let (namespace, rest) = match rest {
        ["namespaces", _, "status" | "finalize"] => (None, rest),
        ["namespaces", namespace, inner @ ..] if !inner.is_empty() => (Some(namespace.to_string()), inner),
        _ => (None, rest),
    };
    let plural = *rest.first()?;
    let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
    let kind = match kinds.find(group, plural) {
        Some(known) if known.version == version => known.clone(),
        Some(known) => Kind::new(&api_version, &known.name, plural, known.namespaced),
        // Its CRD may come at any point of the trial, and a step's name must not depend on when.
        None => Kind::new(&api_version, plural, plural, namespace.is_some()),
    };
    let body = read_body(raw, &kind.name);
    let name = match (rest.get(1), &body["metadata"]) {
        (Some(name), _) => Some(name.to_string()),
        (None, _) if verb != Verb::Post => None,
        (None, metadata) if text(&metadata["name"]).is_empty() => Some(format!("{}*", text(&metadata["generateName"]))),
        (None, metadata) => Some(text(&metadata["name"]).to_owned()),
    };
    // A list of one name is a read of that object.
    let only =
        parameter(raw, "fieldSelector").and_then(|selector| Some(selector.strip_prefix("metadata.name=")?.to_owned()));
    let name = name
        .or(only
            .filter(|only| verb == Verb::Get && !only.contains([',', '=']) && namespace.is_some() == kind.namespaced));
    let access = match verb {
        _ if verb == Verb::Get || REVIEW_GROUPS.contains(&group) => Access::Read,
        _ if parameter(raw, "dryRun").is_some() => Access::DryRun,
        Verb::Delete if body["dryRun"].is_array() => Access::DryRun,
        _ => Access::Write,
    };
    Some(Call {
        object: ObjectId { kind, namespace, name },
        part: rest.get(2).map(|name| name.to_string()),
        fields: fields(raw, verb, &body),
        request: raw.clone(),
        caller: None,
        is_poll: false,
        is_watch: verb == Verb::Get && matches!(parameter(raw, "watch").as_deref(), Some("true" | "1")),
        verb,
        access,
        body,
    })
}

/// What a client reads to learn what the server has. It asks for a single group only after the list of them all, so
/// those are left out.
pub fn discovery(raw: &http::Request<Bytes>) -> Option<Call> {
    let path = raw.uri().path().trim_end_matches('/');
    let is_of_a_group = path == "/api" || path.starts_with("/api/") || path.starts_with("/apis/");
    let kind = Kind { namespaced: false, ..(*Kind::named(System::Kubernetes, "", DISCOVERY)).clone() };
    (raw.method() == Method::GET && !is_of_a_group).then(|| Call {
        verb: Verb::Get,
        object: ObjectId::one(&kind.into(), None, path),
        part: None,
        fields: Vec::new(),
        access: Access::Read,
        body: Value::Null,
        request: raw.clone(),
        caller: None,
        is_poll: false,
        is_watch: false,
    })
}

pub(crate) fn is_discovery(object: &ObjectId) -> bool {
    object.kind.plural == DISCOVERY && object.kind.version.is_empty()
}

/// Whether it asks which kinds there are.
pub(crate) fn lists_kinds(call: &Call) -> bool {
    is_discovery(&call.object) && call.object.name() == "/apis"
}

/// Whether it is a watch that begins with how things are. One that goes on from a version sends the same whenever it opens.
pub(crate) fn is_first_watch(call: &Call) -> bool {
    call.is_watch && parameter(&call.request, "resourceVersion").is_none_or(|version| ["", "0"].contains(&&*version))
}

pub(super) fn is_review(call: &Call) -> bool {
    REVIEW_GROUPS.contains(&call.object.kind.group.as_str())
}

/// For a list: a `key=value` that its selector requires.
pub fn required_label(call: &Call) -> Option<(String, String)> {
    if call.verb != Verb::Get {
        return None;
    }
    let selector = parameter(&call.request, "labelSelector")?;
    let (key, value) = selector.split(',').filter(|term| !term.contains('!')).find_map(|term| term.split_once('='))?;
    Some((key.trim().to_owned(), value.trim_start_matches('=').trim().to_owned()))
}

/// The fields that a patch writes, sorted, since the provider shuffles the operations of a JSON Patch.
/// For a set, its selectors.
fn fields(raw: &http::Request<Bytes>, verb: Verb, body: &Value) -> Vec<String> {
    let mut fields: Vec<String> = match body {
        _ if verb != Verb::Patch => {
            ["labelSelector", "fieldSelector"].iter().filter_map(|key| parameter(raw, key)).collect()
        }
        Value::Array(operations) => {
            let first_two = |path: &str| path.split('/').skip(1).take(2).collect::<Vec<_>>().join(".");
            operations.iter().map(|operation| first_two(text(&operation["path"]))).collect()
        }
        patch => (entries(patch))
            .flat_map(|(key, value)| entries(value).map(move |(inner, _)| format!("{key}.{inner}")))
            .filter(|field| {
                !["name", "namespace", "uid", "resourceVersion", "creationTimestamp"]
                    .iter()
                    .any(|own| field.strip_prefix("metadata.") == Some(own))
            })
            .collect(),
    };
    fields.sort();
    fields.dedup();
    fields
}

/// The value of a query parameter.
pub fn parameter(raw: &http::Request<Bytes>, name: &str) -> Option<String> {
    form_urlencoded::parse(raw.uri().query()?.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

fn read_body(raw: &http::Request<Bytes>, kind: &str) -> Value {
    match raw.headers().get(http::header::CONTENT_TYPE).and_then(|value| value.to_str().ok()) {
        _ if raw.body().is_empty() => Value::Null,
        Some(protobuf::CONTENT_TYPE) => protobuf::sketch(raw.body(), kind),
        // An apply patch may be YAML, though nearly every client sends JSON.
        _ => serde_json::from_slice(raw.body()).or_else(|_| serde_saphyr::from_slice(raw.body())).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use applyrace_model::BUILT_IN;

    fn parse(method: &str, uri: &str, body: &'static str) -> Option<Call> {
        super::parse(&http::Request::builder().method(method).uri(uri).body(Bytes::from(body)).unwrap(), &BUILT_IN)
    }

    #[test]
    fn paths_name_their_objects() {
        for (method, uri, body, object, is_write) in [
            ("GET", "/api/v1/namespaces/shop", "", "namespace shop", false),
            ("PUT", "/api/v1/namespaces/shop/finalize", "{}", "namespace shop (finalize)", true),
            ("GET", "/api/v1/namespaces/shop/secrets?limit=5", "", "secret shop/*", false),
            ("POST", "/api/v1/namespaces/shop/secrets", r#"{"metadata":{"name":"db"}}"#, "secret shop/db", true),
            ("POST", "/api/v1/namespaces?dryRun=All", r#"{"metadata":{"generateName":"t-"}}"#, "namespace t-*", false),
            ("DELETE", "/apis/rbac.authorization.k8s.io/v1/clusterroles/system%3Aa", "", "clusterrole system:a", true),
            ("PATCH", "/apis/example.com/v2/namespaces/a/widgets/b/status", "spec: {}", "widgets a/b (status)", true),
        ] {
            let request = parse(method, uri, body).unwrap();
            assert_eq!((request.object_name().as_str(), request.is_write()), (object, is_write), "{uri}");
        }
        for discovery in ["/version", "/api", "/api/v1", "/apis/apps/v1", "/openapi/v3/apis/apps/v1"] {
            assert!(parse("GET", discovery, "").is_none(), "{discovery}");
        }
    }

    #[test]
    fn a_shuffled_patch_has_the_same_fields() {
        let fields = |body| parse("PATCH", "/api/v1/namespaces/a/configmaps/b", body).unwrap().fields;
        assert_eq!(fields(r#"[{"path":"/data/x"},{"path":"/data/a"}]"#), ["data.a", "data.x"]);
        assert_eq!(
            fields(r#"{"kind":"ConfigMap","metadata":{"name":"b"},"data":{"x":"1","a":"2"}}"#),
            ["data.a", "data.x"]
        );
    }
}
