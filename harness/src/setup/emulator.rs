//! Keeps one emulator for change after change. Starting it takes longer than a small race.

use std::any::Any;

use applyrace_aws::{Aws, Emulator};
use applyrace_engine::trial::ApiWithParts;
use applyrace_terraform::sandbox::Sandbox;

use crate::error::Result;

/// The emulator, while no account has it.
#[derive(Default)]
pub(super) struct IdleEmulator(Option<Emulator>);

impl IdleEmulator {
    /// Takes the emulator back from APIs that have served their test case.
    pub(super) fn reclaim(&mut self, apis: impl IntoIterator<Item = Box<dyn ApiWithParts>>) {
        for api in apis {
            if let Ok(aws) = (api as Box<dyn Any>).downcast::<Aws>() {
                self.0 = Some(aws.into_emulator()).filter(Emulator::is_confined);
            }
        }
    }

    /// Has it make an empty account ready for this sandbox, and does not wait for that.
    pub(super) async fn prepare(&mut self, sandbox: &Sandbox) -> Result<()> {
        if let Some(emulator) = self.take(sandbox).await? {
            self.0 = Some(emulator);
        }
        Ok(())
    }

    /// The emulator with an empty account, if the sandbox has AWS.
    pub(super) async fn take(&mut self, sandbox: &Sandbox) -> Result<Option<Emulator>> {
        let Some(aws) = sandbox.aws() else { return Ok(None) };
        let mut emulator = match self.0.take() {
            Some(emulator) => emulator,
            None => Emulator::start(&aws.moto, aws.confinement_of_emulator().await?)?,
        };
        emulator.begin(&aws.account, sandbox.types()).await?;
        Ok(Some(emulator))
    }
}
