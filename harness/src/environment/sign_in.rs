//! Who a program's requests are sent as, going by its task and by the token that each request bears.

use applyrace_aws::sts::Principal;
use applyrace_engine::api::{Credential, Token};
use applyrace_engine::gate::listener::HeldRequest;
use applyrace_engine::history::Attempt;
use applyrace_kubernetes::api::identity;
use applyrace_kubernetes::task::Task;
use applyrace_model::Time;

use super::{AwsAdapter, CredentialSource};
use crate::runner::{Pace, SignIn, cannot};

pub(super) struct TaskSignIn<'s> {
    pub(super) task: Task,
    pub(super) pace: Pace,
    pub(super) credentials: &'s CredentialSource,
    /// Who applies the change, if it uses AWS. Its tokens then come from the aws provider.
    pub(super) aws_applier: Option<Principal>,
    pub(super) adapter: Option<&'s AwsAdapter>,
}

impl SignIn for TaskSignIn<'_> {
    fn secret(&self) -> &str {
        self.credentials.secret()
    }

    fn stamp_next_token(&self) -> Attempt {
        if let (Some(_), Some(adapter)) = (&self.aws_applier, self.adapter) {
            adapter.offer(self.secret(), self.task.context.now() + self.task.context.delay());
        }
        self.credentials.offer(&self.task.credential()).map_err(cannot("write a credential"))
    }

    fn credential(&self, address: &str, request: Option<&HeldRequest>, slept: Time) -> Credential {
        if self.pace == Pace::EagerAsAdmin {
            return Credential::Fixed(identity::admin());
        }
        let mut token = match self.task.credential() {
            Credential::Token(token) => token,
            fixed @ Credential::Fixed(_) => return fixed,
        };
        token.is_renewed |= self.credentials.renewal.covers(address);
        let (dated, subject) = request.map_or((None, None), |held| (held.dated, held.subject.as_deref()));
        Credential::Token(match (&self.aws_applier, dated) {
            (Some(applier), _) => {
                let principal = subject.and_then(Principal::of_session).unwrap_or(applier.clone()).caller_arn();
                // A token with no date is an exec plugin's, which is always new.
                let now = self.task.context.now();
                let age = dated.map(|(made, _)| now + slept - made).unwrap_or_default();
                Token { principal, made: now, age, ..token }
            }
            (None, Some((made, age))) => Token { made, age, ..token },
            (None, None) => token,
        })
    }
}
