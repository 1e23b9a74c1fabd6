//! Who the tool signs in as, and how it comes by its token.

use applyrace_aws::sts::Principal;
use applyrace_aws::{AwsListener, Services};
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_scenarios::format::{ADMIN, ActorKeys, TokenSource};
use applyrace_terraform::sandbox::{AwsSandbox, Sandbox};

use crate::environment::{CredentialSource, ProgramEnvironment, TokenSupply, data_source_program};
use crate::error::Result;

pub(crate) struct Login {
    /// The name of the identity of its actor.
    pub(super) identity: String,
    pub(super) source: TokenSource,
    pub(super) credentials: CredentialSource,
}

impl Login {
    pub(crate) fn new(strategy: &ResolvedStrategy, actor: Option<&ActorKeys>, sandbox: &Sandbox) -> Self {
        let (identity, source, supply) = Self::settings(strategy, actor);
        Self {
            identity: identity.to_owned(),
            source,
            credentials: CredentialSource::new(supply, sandbox.credential_file()),
        }
    }

    /// The program of the data source that gives the token, if one does. It has to be known before there is a sandbox.
    pub(crate) fn token_source(strategy: &ResolvedStrategy, actor: Option<&ActorKeys>) -> Option<Vec<String>> {
        let (_, _, supply) = Self::settings(strategy, actor);
        (supply == TokenSupply::DataSource).then(data_source_program)
    }

    fn settings<'a>(strategy: &ResolvedStrategy, actor: Option<&'a ActorKeys>) -> (&'a str, TokenSource, TokenSupply) {
        let spec = &strategy.spec;
        let identity = actor.and_then(|actor| actor.identity.as_deref()).unwrap_or(ADMIN);
        let source = spec.identities.get(identity).map(|identity| identity.token).unwrap_or_default();
        let supply = match source {
            TokenSource::Exec => TokenSupply::Exec,
            _ if spec.twin.as_ref().is_some_and(|twin| twin.token_from_data_source) => TokenSupply::DataSource,
            _ => TokenSupply::Fixed,
        };
        (identity, source, supply)
    }

    /// Has the gate serve AWS in the sandbox, for this login's programs.
    pub(crate) fn open_aws(
        &self,
        aws: &AwsSandbox,
        environment: &ProgramEnvironment,
        applier: Principal,
        services: Services,
    ) -> Result<()> {
        let aws_listener = AwsListener::open(
            &aws.socket,
            &aws.moto.service_models(),
            &environment.listener,
            self.credentials.secret(),
            applier,
            services,
        )?;
        environment.aws.get_or_init(|| aws_listener);
        Ok(())
    }
}
