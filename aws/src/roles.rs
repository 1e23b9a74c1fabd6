//! Holds the calls of a role that the change manages to that role's policies, as they are at that step.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::json::{items, text};
use serde_json::{Value, json};

use crate::action::{AwsAction, AwsProtocol};
use crate::conflicts;
use crate::emulator::{Emulator, Question};
use crate::errors::Refused;
use crate::identifiers::{self, AwsName};
use crate::policy::{PolicyAnswer, PolicyRequest};
use crate::rules::with_cause;
use crate::terms::AccountRegion;

#[derive(Default)]
struct RolePolicies {
    policies: Vec<Value>,
    boundary: Option<Value>,
    /// The role, and its managed policies.
    sources: Vec<AwsName>,
    /// A supplied policy says nothing of what the real one allows.
    has_unknown_policy: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Roles {
    /// Each by its account and its name.
    managed: BTreeSet<(String, String)>,
    /// The managed policies whose documents are real.
    written: BTreeSet<String>,
    /// Whatever the arguments of other services' writes hold, among which are resources' own policies.
    granted_elsewhere: BTreeSet<String>,
    known: HashMap<(String, String), Rc<RolePolicies>>,
    /// The policies of the managed roles before the change.
    at_start: HashMap<(String, String), Rc<RolePolicies>>,
    /// The documents of AWS's own policies, by their ARNs.
    of_aws: HashMap<String, Rc<Value>>,
    /// What the calls that were let through unsure in this trial depend on, and what has been written.
    unsure: BTreeSet<(String, AwsName)>,
    callers: BTreeSet<AwsName>,
    changed: BTreeSet<AwsName>,
    trust_changed: BTreeSet<AwsName>,
}

impl RolePolicies {
    /// False only if the request is surely denied.
    fn may_allow(&self, request: &PolicyRequest<'_>) -> bool {
        self.has_unknown_policy || request.is_allowed(&self.policies, self.boundary.as_ref()) != PolicyAnswer::No
    }
}

/// IAM's error for a call that no policy allows.
pub(crate) fn denial(action: &AwsAction) -> Refused {
    let (status, code) = match (action.service.as_str(), action.protocol) {
        ("ec2", _) => (403, "UnauthorizedOperation"),
        ("s3", _) | (_, AwsProtocol::Query) => (403, "AccessDenied"),
        _ => (400, "AccessDeniedException"),
    };
    let (caller, denied) = (action.principal.caller_arn(), PolicyRequest::of(action).iam_action());
    let message = format!(
        "User: {caller} is not authorized to perform: {denied} because no identity-based policy allows the {denied} action"
    );
    Refused::new(status, code, message)
}

impl Roles {
    /// Takes in a write that has succeeded. `is_own` unless it only seeds the account.
    pub(crate) fn learn(&mut self, action: &AwsAction, is_own: bool) {
        if action.service != "iam" {
            let documents = action.parameters.iter().filter(|it| it.value.contains("Principal"));
            let arns = documents.flat_map(|it| it.value.split('"')).filter_map(AwsName::of_arn);
            let is_a_policy =
                |it: &&super::parameters::Parameter| it.path.iter().any(|step| step.ends_with("Principal"));
            let in_bodies = action.parameters.iter().filter(is_a_policy).filter_map(|it| AwsName::of_arn(&it.value));
            return self.granted_elsewhere.extend(arns.chain(in_bodies).map(|it| it.name));
        }
        self.known.clear();
        let named = identifiers::among(&action.parameters, action).into_iter().map(|it| it.object);
        match (action.name.as_str(), action.get("RoleName"), action.get("PolicyName")) {
            ("CreateRole", Some(role), _) if is_own => {
                self.managed.extend([(action.place.account.clone(), role.into())])
            }
            ("CreatePolicy", _, Some(policy)) => self.written.extend([policy.to_owned()]),
            ("UpdateAssumeRolePolicy", ..) => self.trust_changed.extend(named.clone()),
            _ => {}
        }
        if !["Tag", "Untag"].contains(&action.verb()) {
            self.changed.extend(named);
        }
    }

    /// Makes the present the start of every trial.
    pub(crate) async fn snapshot(&mut self, emulator: &mut Emulator) -> Result<()> {
        (self.unsure, self.callers, self.changed, self.trust_changed) = Default::default();
        for (account, role) in self.managed.clone() {
            self.policies_of(&role, &AccountRegion { account, region: "us-east-1".to_owned() }, emulator).await?;
        }
        self.at_start = self.known.clone();
        Ok(())
    }

    /// Whether the configuration makes this role, so that all of its policies are known.
    pub(crate) fn is_managed(&self, role: &str, place: &AccountRegion) -> bool {
        self.managed.contains(&(place.account.clone(), role.to_owned()))
    }

    /// False only if the role's policies surely deny the request now.
    pub(crate) async fn may_allow(
        &mut self,
        role: &str,
        request: &PolicyRequest<'_>,
        place: &AccountRegion,
        emulator: &mut Emulator,
    ) -> Result<bool> {
        Ok(self.policies_of(role, place, emulator).await?.may_allow(request))
    }

    /// The same, before the change.
    pub(crate) fn may_have_allowed(&self, role: &str, request: &PolicyRequest<'_>, place: &AccountRegion) -> bool {
        self.at_start.get(&(place.account.clone(), role.to_owned())).is_some_and(|rights| rights.may_allow(request))
    }

    /// The document of one of AWS's own policies, or null for any other ARN.
    pub(crate) async fn own_policy_of_aws(
        &mut self,
        arn: &str,
        place: &AccountRegion,
        emulator: &mut Emulator,
    ) -> Result<Rc<Value>> {
        if arn.contains("::aws:") && !self.of_aws.contains_key(arn) {
            self.of_aws.insert(arn.to_owned(), Rc::new(document_of(arn, place, emulator).await?));
        }
        Ok(self.of_aws.get(arn).cloned().unwrap_or_default())
    }

    /// Why this trial may have let a call through that IAM would have refused in this order.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = String> {
        let unsure = self.unsure.iter().filter(|(_, source)| self.changed.contains(source));
        let trust = self.trust_changed.intersection(&self.callers).map(|role| {
            format!(
                "the trust policy of the role {} changes while a provider assumes it, and that is not evaluated",
                role.name
            )
        });
        let why = |(call, _): &(String, AwsName)| {
            format!(
                "{call} while its policies change, and it cannot be told whether they allow that; apply the change of the policies first, with -target"
            )
        };
        unsure.map(why).chain(trust)
    }

    pub(crate) async fn footprint(&mut self, action: &AwsAction, emulator: &mut Emulator) -> Result<Footprint> {
        let mut footprint = Footprint::default();
        for source in self.rights(action, emulator).await?.iter().flat_map(|rights| &rights.sources) {
            footprint.merge(&conflicts::depending_on(source, AccessReason::Authorization));
        }
        Ok(footprint)
    }

    pub(crate) async fn refusal(&mut self, action: &AwsAction, emulator: &mut Emulator) -> Result<Option<Refused>> {
        let (Some(role), Some(rights)) = (action.principal.role(), self.rights(action, emulator).await?) else {
            return Ok(None);
        };
        let request = PolicyRequest::of(action);
        let is_all_known = self.is_managed(role, &action.place)
            && !rights.has_unknown_policy
            && !self.granted_elsewhere.contains(role);
        self.callers.insert(AwsName::of_role(role));
        match request.is_allowed(&rights.policies, rights.boundary.as_ref()) {
            PolicyAnswer::Yes => Ok(None),
            PolicyAnswer::No if is_all_known => {
                let cause = format!("no policy of the role {role} allows {} by then", request.iam_action());
                Ok(Some(denial(action).by_rule(with_cause("IAM denies a call unless a policy allows it.", &cause))))
            }
            PolicyAnswer::No | PolicyAnswer::Unsure => {
                let call = format!("the role {role} calls {}", request.iam_action());
                self.unsure.extend(rights.sources.iter().map(|source| (call.clone(), source.clone())));
                Ok(None)
            }
        }
    }

    /// `None` if the caller is no role.
    async fn rights(&mut self, action: &AwsAction, emulator: &mut Emulator) -> Result<Option<Rc<RolePolicies>>> {
        let Some(role) = action.principal.role() else { return Ok(None) };
        self.policies_of(role, &action.place, emulator).await.map(Some)
    }

    async fn policies_of(
        &mut self,
        role: &str,
        place: &AccountRegion,
        emulator: &mut Emulator,
    ) -> Result<Rc<RolePolicies>> {
        let key = (place.account.clone(), role.to_owned());
        if !self.known.contains_key(&key) {
            let rights = self.look_up(role, place, emulator).await?;
            self.known.insert(key.clone(), Rc::new(rights));
        }
        Ok(self.known.get(&key).cloned().unwrap_or_default())
    }

    async fn look_up(&self, role: &str, place: &AccountRegion, emulator: &mut Emulator) -> Result<RolePolicies> {
        let mut ask = async |action: &str, with: Value, pick: &str| {
            emulator.ask(place, &Question::new("iam", action, with, pick)).await.map(Option::unwrap_or_default)
        };
        let mut rights = RolePolicies { sources: vec![AwsName::of_role(role)], ..RolePolicies::default() };
        let own = json!({"RoleName": role});
        for name in items(&ask("ListRolePolicies", own.clone(), "PolicyNames").await?) {
            rights
                .policies
                .push(ask("GetRolePolicy", json!({"RoleName": role, "PolicyName": name}), "PolicyDocument").await?);
        }
        let attached = ask("ListAttachedRolePolicies", own.clone(), "AttachedPolicies[].PolicyArn").await?;
        let boundary = ask("GetRole", own, "Role.PermissionsBoundary.PermissionsBoundaryArn").await?;
        for (index, arn) in [&boundary].into_iter().chain(items(&attached)).enumerate() {
            let Some(policy) = AwsName::of_arn(text(arn)) else { continue };
            if !self.written.contains(&policy.name) && !text(arn).contains("::aws:") {
                rights.has_unknown_policy = true;
            } else {
                let document = document_of(text(arn), place, emulator).await?;
                if index == 0 { rights.boundary = Some(document) } else { rights.policies.push(document) }
            }
            rights.sources.push(policy);
        }
        Ok(rights)
    }
}

async fn document_of(arn: &str, place: &AccountRegion, emulator: &mut Emulator) -> Result<Value> {
    let question = Question::new("iam", "GetPolicy", json!({"PolicyArn": arn}), "Policy.DefaultVersionId");
    let with = json!({"PolicyArn": arn, "VersionId": emulator.ask(place, &question).await?});
    let document =
        emulator.ask(place, &Question::new("iam", "GetPolicyVersion", with, "PolicyVersion.Document")).await?;
    Ok(document.unwrap_or_default())
}
