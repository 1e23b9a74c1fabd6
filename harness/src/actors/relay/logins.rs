//! How providers sign in to an EKS cluster. Their settings stay in the configuration, for the order that they give, and
//! are turned here into a token of the gate's that says whose it is and when it was made. No `exec` is ever run.

use applyrace_model::Time;
use bytes::Bytes;
use rmpv::Value;

use super::{Shared, lock, values};
use crate::api::aws::sts::Principal;
use crate::gate::listener::token_of;

/// A data source, and an ephemeral resource.
const TOKEN_SOURCE: &str = "aws_eks_cluster_auth";
const CLUSTER_PROVIDERS: [&str; 3] = ["/kubernetes", "/helm", "/kubectl"];
/// All that the sandbox may have left of where a provider connects, and as whom.
const CONNECTION: [&str; 4] = ["host", "cluster_ca_certificate", "token", "exec"];
/// Of `aws eks get-token` and of `aws-iam-authenticator token`.
const ROLE_FLAGS: [&str; 3] = ["--role-arn", "--role", "-r"];
/// The field of the call that configures a provider.
const CONFIG: u32 = 2;

/// What tokens are made of, while a program with AWS runs.
#[derive(Clone)]
pub(super) struct Offer {
    pub(super) secret: String,
    pub(super) now: Time,
}

impl Shared {
    /// `field` is where the answer has the attributes.
    pub(super) fn with_dated_token(&self, resource_type: &str, answer: Bytes, field: u32) -> Bytes {
        let Some(Offer { secret, now }) = lock(&self.offer).clone().filter(|_| resource_type == TOKEN_SOURCE) else {
            return answer;
        };
        let mut attributes = values::read(&answer, field);
        let Some(signer) = attributes["token"].as_str().map(Principal::of_eks_token) else { return answer };
        let token = token_of(&signer.map(|it| it.session_token()).unwrap_or_default(), &secret, Some(now));
        values::set(&mut attributes, "token", token.into());
        values::write(&answer, field, &attributes)
    }

    /// The call that configures the provider at this address, with nothing in it but a token.
    pub(super) fn led_to_the_gate(&self, provider: &str, call: Bytes) -> Bytes {
        let faces_cluster = CLUSTER_PROVIDERS.iter().any(|name| provider.ends_with(name));
        let Some(Offer { secret, .. }) = lock(&self.offer).clone().filter(|_| faces_cluster) else { return call };
        let mut settings = values::read(&call, CONFIG);
        reduce(&mut settings, &secret, &|name| CONNECTION.contains(&name));
        // The helm provider has them in a block or an object, which may be one expression that nothing has cut down.
        let mut inner = settings["kubernetes"].clone();
        match &mut inner {
            Value::Array(blocks) => blocks.iter_mut().for_each(|block| reduce(block, &secret, &|_| true)),
            object => reduce(object, &secret, &|_| true),
        }
        values::set(&mut settings, "kubernetes", if values::is_unknown(&inner) { Value::Nil } else { inner });
        values::write(&call, CONFIG, &settings)
    }
}

fn reduce(settings: &mut Value, secret: &str, is_dropped: &dyn Fn(&str) -> bool) {
    let own = settings["token"].as_str().filter(|token| token.starts_with(secret)).map(str::to_owned);
    let token = own.or_else(|| Some(token_of(&Principal::new(role(&settings["exec"])?).session_token(), secret, None)));
    let Value::Map(entries) = settings else { return };
    for (name, value) in entries.iter_mut().filter(|(name, _)| name.as_str().is_some_and(is_dropped)) {
        *value = match name.as_str() {
            Some("token") => token.clone().map_or(Value::Nil, Value::from),
            // A block that is left out is an empty list.
            Some("exec") if value.is_array() => Value::Array(Vec::new()),
            _ => Value::Nil,
        };
    }
}

/// The role that an exec plugin is told to assume.
fn role(exec: &Value) -> Option<&str> {
    let exec = exec.as_array().map_or(Some(exec), |blocks| blocks.first())?;
    let mut words = exec["args"].as_array()?.iter().filter_map(Value::as_str).flat_map(|word| word.splitn(2, '='));
    words.find(|word| ROLE_FLAGS.contains(word)).and_then(|_| words.next())
}
