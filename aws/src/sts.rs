//! Who is calling. A session's token spells out its role, so no state is kept, and a provider that stays running from
//! one trial to the next sees the same as a new one.

use applyrace_engine::api::Reply;
use applyrace_model::providers::aws_partition;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytes::Bytes;

use crate::action::AwsAction;
use crate::errors::{self, Refused, escaped};

/// Whoever has signed a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Principal {
    /// The ARN of a user or a role.
    pub arn: String,
    session: String,
}

impl Principal {
    /// The principal with this ARN.
    pub fn new(arn: &str) -> Self {
        Self { arn: arn.to_owned(), session: "applyrace".to_owned() }
    }

    /// Whoever runs the change, unless the user says.
    pub fn applier_in(account: &str) -> Self {
        Self::new(&format!("arn:aws:iam::{account}:user/applier"))
    }

    /// The principal that one of our session tokens stands for.
    pub fn of_session(token: &str) -> Option<Self> {
        let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
        text.split_once(' ').map(|(arn, session)| Self { arn: arn.to_owned(), session: session.to_owned() })
    }

    /// A session token that names this principal, so that STS need keep no state.
    pub fn session_token(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(format!("{} {}", self.arn, self.session))
    }

    /// Whoever signed a token of `aws_eks_cluster_auth`, unless that is the applier.
    pub fn of_eks_token(token: &str) -> Option<Self> {
        let url = BASE64_URL_SAFE_NO_PAD.decode(token.strip_prefix("k8s-aws-v1.")?).ok()?;
        form_urlencoded::parse(&url)
            .find(|(name, _)| name == "X-Amz-Security-Token")
            .and_then(|(_, it)| Self::of_session(&it))
    }

    pub(crate) fn account(&self) -> &str {
        self.arn.split(':').nth(4).unwrap_or_default()
    }

    pub(crate) fn role(&self) -> Option<&str> {
        if self.arn.contains(":role/") { self.arn.rsplit('/').next() } else { None }
    }

    /// The ARN that `GetCallerIdentity` gives.
    pub fn caller_arn(&self) -> String {
        let partition = self.arn.split(':').nth(1).unwrap_or_default();
        let session = |role| format!("arn:{partition}:sts::{}:assumed-role/{role}/{}", self.account(), self.session);
        self.role().map_or(self.arn.clone(), session)
    }
}

/// The reply, if it is a call of STS.
pub fn answer(action: &AwsAction) -> Option<Reply> {
    let caller = &action.principal;
    let result = match (action.service.as_str(), action.name.as_str()) {
        ("sts", "GetCallerIdentity") => {
            // A provider takes its partition from this ARN, and refuses a region that is in another.
            let arn =
                caller.caller_arn().replacen("arn:aws:", &format!("arn:{}:", aws_partition(&action.place.region)), 1);
            let (arn, account) = (escaped(&arn), escaped(caller.account()));
            format!("<Arn>{arn}</Arn><UserId>APPLYRACE</UserId><Account>{account}</Account>")
        }
        ("sts", "AssumeRole") => {
            // The SDK names a session after the time, unless it is told a name.
            let session = action.get("RoleSessionName").filter(|name| !name.starts_with("aws-go-sdk-"));
            let mut role = Principal::new(action.get("RoleArn").unwrap_or_default());
            role.session = session.map_or(role.session, str::to_owned);
            format!(
                "<Credentials><AccessKeyId>applyrace</AccessKeyId><SecretAccessKey>made-up</SecretAccessKey>\
                 <SessionToken>{}</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>\
                 <AssumedRoleUser><Arn>{}</Arn><AssumedRoleId>APPLYRACE</AssumedRoleId></AssumedRoleUser>",
                role.session_token(),
                escaped(&role.caller_arn()),
            )
        }
        ("sts", _) => {
            return Some(Refused::not_emulated(format!("the emulator lacks {}", action.title())).reply_to(action));
        }
        _ => return None,
    };
    let name = &action.name;
    let body = format!("<{name}Response><{name}Result>{result}</{name}Result></{name}Response>");
    Some(errors::reply(http::Response::new(Bytes::from(body)), action))
}
