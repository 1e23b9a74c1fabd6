//! What the gate decides: who is calling, what a cloud would refuse, and what may go wrong.

use applyrace_model::Verb;
use applyrace_model::{Code, FaultEffect};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Expression, ObjectRef, Span, Time};

/// The identity that needs no definition.
pub const ADMIN: &str = "admin";

/// A caller. It has one of `principal`, `serviceAccount` and `user`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Identity {
    /// An IAM role or user, let in by an access entry or by aws-auth.
    pub principal: Option<String>,
    /// Whether the principal starts with an administrator's access entry.
    pub access_entry: bool,
    /// Where the principal's 15-minute token comes from. Default: `plan`.
    pub token: TokenSource,
    /// For `token: state`: how old the token is at the start. Default: 0s.
    pub token_age: Time,
    /// `NAMESPACE/NAME`.
    pub service_account: Option<String>,
    /// A plain Kubernetes user.
    pub user: Option<String>,
    /// The user's groups.
    pub groups: Vec<String>,
}

/// When a token is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TokenSource {
    /// Before the trial, and never again.
    State,
    /// At each plan, like a data source.
    #[default]
    Plan,
    /// At each plan and again at each apply, like an ephemeral resource.
    Ephemeral,
    /// On first use, and again after 14 minutes, like an exec plugin.
    Exec,
}

/// Which requests are meant. A key left out matches anything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Match {
    /// An actor's or a stand-in's name.
    pub actor: Option<String>,
    /// The HTTP method.
    pub verb: Option<Verb>,
    /// Whether only requests that write are meant.
    pub writes: bool,
    /// One object, or a kind.
    pub object: Option<ObjectRef>,
    /// Which of an operation's like requests, counted from 1.
    pub occurrence: Option<std::num::NonZeroU32>,
}

/// A refusal that depends on the state of the cluster.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Rule")]
pub struct RuleKeys {
    /// The requests that it applies to.
    #[serde(default, rename = "match")]
    pub requests: Match,
    /// It refuses while this is true. Default: always.
    pub when: Option<Expression>,
    /// The error to give.
    pub refuse: Code,
    /// The error's text. Default: the rule's name.
    pub message: Option<String>,
}

/// Something that may happen to a request. It has one of `reply`, `loseReply`, `outage`, `kill`, `killAfter` and
/// `expireToken`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Fault")]
pub struct FaultKeys {
    /// The requests that it may strike. Stand-ins are struck only if named.
    #[serde(rename = "match")]
    pub requests: Match,
    /// The request does not land, and gets this error.
    pub reply: Option<Code>,
    /// For `reply`: the Retry-After header. Default: 1s for 429, otherwise none.
    pub retry_after: Option<Time>,
    /// For `reply`: there is no such header, so the client gives up as it does after its last retry.
    pub without_retry_after: bool,
    /// The request lands, and its reply is lost.
    pub lose_reply: bool,
    /// From this request on, no actor can connect for so long.
    pub outage: Option<Span>,
    /// The actor dies before the request is sent.
    pub kill: bool,
    /// The request lands, and the actor dies before it has the reply.
    pub kill_after: bool,
    /// From this request to the end of the apply, the actor's token is refused. One from an exec plugin is spared.
    pub expire_token: bool,
    /// If the apply that it strikes fails, that is run again.
    pub then_rerun: bool,
}

impl FaultKeys {
    /// What it does. A checked fault does exactly one thing.
    pub fn effects(&self) -> impl Iterator<Item = FaultEffect> + use<> {
        let pause = |code| self.retry_after.or((code == Code::Status(429)).then_some(Time::seconds(1)));
        [
            self.reply.map(|code| FaultEffect::Reply(code, if self.without_retry_after { None } else { pause(code) })),
            self.lose_reply.then_some(FaultEffect::LoseReply),
            self.outage.map(FaultEffect::Outage),
            self.kill.then_some(FaultEffect::Kill),
            self.kill_after.then_some(FaultEffect::KillAfter),
            self.expire_token.then_some(FaultEffect::ExpireToken),
        ]
        .into_iter()
        .flatten()
    }
}
