//! What a request to AWS asks for, and who asks.

use std::sync::Arc;

use applyrace_engine::search::digest;
use bytes::Bytes;
use http::header;
use percent_encoding::percent_decode_str;

use crate::cbor;
use crate::identifiers::steady;
use crate::models::{Model, ModelOperation, Models};
use crate::parameters::{self, Parameter};
use crate::sts::Principal;
use crate::terms::AccountRegion;

const READS: [&str; 11] =
    ["Describe", "List", "Get", "Head", "Lookup", "Search", "Query", "Scan", "Simulate", "Validate", "Check"];
const ADDS: [&str; 11] = [
    "Create",
    "Attach",
    "Add",
    "Associate",
    "Authorize",
    "Register",
    "Allocate",
    "Run",
    "Subscribe",
    "Import",
    "Request",
];
const REMOVES: [&str; 10] = [
    "Delete",
    "Detach",
    "Remove",
    "Disassociate",
    "Revoke",
    "Deregister",
    "Release",
    "Terminate",
    "Unsubscribe",
    "Schedule",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AwsProtocol {
    Query,
    Json,
    Cbor,
    Rest,
}

/// What an action does to the object that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ActionEffect {
    /// The action changes nothing.
    Reads,
    /// The action makes or changes something.
    Adds,
    /// The action deletes or detaches something.
    Removes,
    /// Any other write.
    Changes,
}

/// A request carries this among its extensions, once it has been named.
#[derive(Debug)]
pub struct AwsAction {
    /// The service's name in signatures and ARNs, such as `logs`.
    pub(crate) service: String,
    /// Such as `AttachRolePolicy`. Empty if no model has it.
    pub(crate) name: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) place: AccountRegion,
    pub(crate) principal: Principal,
    pub(crate) protocol: AwsProtocol,
    pub(crate) model: Arc<Model>,
}

impl AwsAction {
    /// `None` if the request is not signed for AWS.
    pub fn of(request: &http::Request<Bytes>, models: &Models, applier: &Principal) -> Option<Self> {
        let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
        let scope = header(header::AUTHORIZATION.as_str())?.split_once("Credential=")?.1;
        let [_, _, region, service, ..] = scope.split('/').collect::<Vec<_>>()[..] else { return None };
        let mut agent = header(header::USER_AGENT.as_str()).unwrap_or_default().split(' ');
        let id = agent.find_map(|word| word.strip_prefix("api/")?.split(['#', '/']).next());
        let candidates = models.signing_as(service, id);
        let is_form = header("content-type").is_some_and(|it| it.starts_with("application/x-www-form-urlencoded"));
        let is_rest = candidates.iter().any(|model| model.metadata.protocol.starts_with("rest"));
        let (protocol, name, mut parameters) = if header(cbor::PROTOCOL_HEADER).is_some() {
            let body = cbor::to_json(request.body()).to_string();
            (
                AwsProtocol::Cbor,
                request.uri().path().rsplit('/').next()?.to_owned(),
                parameters::of_document(body.as_bytes()),
            )
        } else if let Some(target) = header("x-amz-target") {
            (AwsProtocol::Json, target.rsplit('.').next()?.to_owned(), parameters::of_document(request.body()))
        } else if is_form && !is_rest {
            let all = parameters::of_form(request.body());
            (AwsProtocol::Query, all.iter().find(|it| it.path == ["Action"])?.value.clone(), all)
        } else {
            let (name, labels) = candidates.iter().find_map(|model| route(model, request)).unwrap_or_default();
            (AwsProtocol::Rest, name, labels)
        };
        // The body of an object in a bucket is the user's own document.
        if protocol == AwsProtocol::Rest && parameters.iter().all(|it| it.path != ["Key"]) {
            parameters.extend(parameters::of_document(request.body()));
        }
        parameters.extend(header("x-amz-acl").map(|acl| Parameter::new("ACL", acl)));
        let model = candidates.iter().find(|model| model.operations.contains_key(&name)).or(candidates.first());
        let principal = header("x-amz-security-token").and_then(Principal::of_session).unwrap_or(applier.clone());
        let place = AccountRegion { account: principal.account().to_owned(), region: region.to_owned() };
        let (service, model) = (service.to_owned(), model.cloned().unwrap_or_default());
        Some(Self { service, name, parameters, place, principal, protocol, model })
    }

    pub(crate) fn in_request(request: &http::Request<Bytes>) -> Option<&Arc<Self>> {
        request.extensions().get()
    }

    /// Equal for two tries of one call.
    pub(crate) fn digest(&self) -> u64 {
        let arguments = self.parameters.iter().filter(|it| !it.is_a_token()).map(|it| (&it.path, steady(&it.value)));
        digest(&(&self.service, &self.name, &self.place, Vec::from_iter(arguments)))
    }

    /// Such as `iam AttachRolePolicy`.
    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.service, if self.name.is_empty() { "(an unknown call)" } else { &self.name })
    }

    /// The first of the arguments with this member's name.
    pub(crate) fn get(&self, member: &str) -> Option<&str> {
        self.parameters.iter().find(|it| it.member() == member).map(|it| it.value.as_str())
    }

    /// The values of the arguments whose paths end in this one. A path that begins with a dot is a whole one.
    pub(crate) fn values<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let steps: Vec<&str> = path.trim_start_matches('.').split('.').collect();
        let is_at = move |it: &&Parameter| {
            let start = if path.starts_with('.') { 0 } else { it.path.len().saturating_sub(steps.len()) };
            it.path[start..] == steps[..]
        };
        self.parameters.iter().filter(is_at).map(|it| it.value.as_str())
    }

    /// Whether it has this [title](Self::title).
    pub(crate) fn is(&self, title: &str) -> bool {
        title.split_once(' ') == Some((&self.service, &self.name))
    }

    pub(crate) fn verb(&self) -> &str {
        words(&self.name)[0]
    }

    /// What the verb is done to, in lower case and the singular: `role policy`. An action and its opposite share it.
    pub(crate) fn noun(&self) -> String {
        noun_of(&self.name)
    }

    pub(crate) fn effect(&self) -> ActionEffect {
        let all = [(&READS[..], ActionEffect::Reads), (&ADDS, ActionEffect::Adds), (&REMOVES, ActionEffect::Removes)];
        all.into_iter()
            .find(|(verbs, _)| verbs.contains(&self.verb()))
            .map_or(ActionEffect::Changes, |(_, effect)| effect)
    }

    pub(crate) fn is_known(&self) -> bool {
        self.model.operations.contains_key(&self.name)
    }

    pub(crate) fn requires(&self, member: &str) -> bool {
        self.is_required_by(&self.name, member)
    }

    /// Whether the action that deletes the same kind of object has to be given this member.
    pub(crate) fn deletion_requires(&self, member: &str) -> bool {
        self.is_required_by(&self.name.replacen(self.verb(), "Delete", 1), member)
    }

    fn is_required_by(&self, action: &str, member: &str) -> bool {
        self.model.input(action).is_some_and(|input| input.required.iter().any(|it| it.eq_ignore_ascii_case(member)))
    }
}

/// The words of an action's name, without a leading `Batch` or `Admin`.
fn words(name: &str) -> Vec<&str> {
    let (name, mut words) = (name.trim_start_matches("Batch").trim_start_matches("Admin"), Vec::new());
    let mut start = 0;
    for (at, pair) in name.as_bytes().windows(2).enumerate() {
        if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
            words.push(&name[std::mem::replace(&mut start, at + 1)..=at]);
        }
    }
    words.push(&name[start..]);
    words
}

/// See [`AwsAction::noun`].
pub(crate) fn noun_of(name: &str) -> String {
    let words = words(name).into_iter().skip(1).filter(|word| !["To", "From", "Deletion"].contains(word));
    let noun = words.collect::<Vec<_>>().join(" ").to_lowercase();
    noun.strip_suffix('s')
        .filter(|stem| !stem.ends_with(['s', 'u']) && !stem.ends_with("ia"))
        .unwrap_or(&noun)
        .to_owned()
}

/// The operation whose route fits best, with the arguments in the path and the query.
fn route(model: &Model, request: &http::Request<Bytes>) -> Option<(String, Vec<Parameter>)> {
    let query = parameters::of_form(request.uri().query().unwrap_or_default().as_bytes());
    // Go's SDK names an S3 operation outright, where two share a route.
    let named = query.iter().find(|it| it.path == ["x-id"]).map(|it| &it.value);
    let operations = model.operations.iter().filter(|(name, _)| named.is_none_or(|named| named == *name));
    let fitting =
        operations.filter_map(|(name, operation)| Some((fit(model, name, operation, request, &query)?, name)));
    let ((_, mut arguments), name) = fitting.max_by_key(|((closeness, _), _)| *closeness)?;
    arguments.extend(query);
    let members = model.input(name).into_iter().flat_map(|input| &input.members);
    for (member, place) in members.filter(|(_, it)| ["uri", "querystring"].contains(&it.location.as_str())) {
        let own = arguments.iter_mut().filter(|it| it.member() == place.location_name);
        for it in own {
            it.path = vec![member.clone()];
        }
    }
    Some((name.clone(), arguments))
}

/// How many of the request's parts the operation spells out, and whether it is current.
type Closeness = (usize, bool);

fn fit(
    model: &Model,
    name: &str,
    operation: &ModelOperation,
    request: &http::Request<Bytes>,
    query: &[Parameter],
) -> Option<(Closeness, Vec<Parameter>)> {
    (operation.http.method == request.method().as_str()).then_some(())?;
    let (template, fixed) = operation.http.request_uri.split_once('?').unwrap_or((&operation.http.request_uri, ""));
    let (mut rest, mut labels, mut closeness) = (request.uri().path().trim_matches('/'), Vec::new(), 0);
    for part in template.split('/').filter(|part| !part.is_empty()) {
        let own;
        // A label such as `{Key+}` takes the rest of the path.
        (own, rest) = if part.ends_with("+}") { (rest, "") } else { rest.split_once('/').unwrap_or((rest, "")) };
        match part.strip_prefix('{') {
            Some(label) if !own.is_empty() => {
                labels.push(Parameter::new(
                    label.trim_end_matches(['+', '}']),
                    &percent_decode_str(own).decode_utf8_lossy(),
                ));
            }
            _ if part == own => closeness += 1,
            _ => return None,
        }
    }
    for wanted in parameters::of_form(fixed.as_bytes()) {
        let is_given = |it: &Parameter| it.path == wanted.path && (wanted.value.is_empty() || it.value == wanted.value);
        closeness += query.iter().any(is_given).then_some(1)?;
    }
    let input = model.input(name);
    for member in input.into_iter().flat_map(|input| input.required.iter().filter_map(|it| input.members.get(it))) {
        closeness += match member.location.as_str() {
            "querystring" => query.iter().any(|it| it.member() == member.location_name).then_some(1)?,
            "header" => request.headers().contains_key(member.location_name.to_lowercase()).then_some(1)?,
            _ => 0,
        };
    }
    rest.is_empty().then_some(((closeness, !operation.deprecated), labels))
}
