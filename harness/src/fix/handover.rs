//! A candidate in the form that the user gets: a patch, blocks to paste, or commands.

use std::rc::Rc;

use applyrace_engine::history::Redactor;
use applyrace_reports::Form;
use applyrace_terraform::Plan;
use applyrace_terraform::fix::{Edited, FixFacts, FixObstacle, KnownSecrets, Remedy, for_the_user, to_paste, to_patch};
use applyrace_terraform::source::Folder;

use crate::setup::{TerraformChange, TestCase};

pub(crate) struct Handover {
    pub(super) form: Form,
    pub(super) text: String,
    /// What the user has to know before they take it.
    pub(super) notes: Vec<String>,
    /// For a patch: the files as it leaves them.
    pub(crate) edited: Option<Rc<Edited>>,
}

/// Keeps what the race has learnt to be secret out of a patch.
pub(crate) struct RaceSecrets<'r>(pub(crate) &'r Redactor);

impl KnownSecrets for RaceSecrets<'_> {
    fn is_in(&self, text: &str) -> bool {
        self.0.has_whole_secret(text)
    }

    fn has_part(&self, text: &str) -> bool {
        self.0.holds_a_secret(text)
    }
}

impl Handover {
    /// `plan` and `remedies` have the user's addresses.
    pub(super) fn of(
        test_case: &TestCase,
        plan: &Plan,
        facts: &FixFacts,
        remedies: &[Remedy],
        redactor: &Redactor,
    ) -> Result<Self, FixObstacle> {
        let (edits, mut notes) = for_the_user(plan, facts, remedies)?;
        let is_named = |address| remedies.iter().any(|remedy| remedy.addresses().contains(&address));
        let mut replaced = test_case.whole_plan.iter().flat_map(|plan| plan.changes()).filter(|it| it.is_replaced());
        if !edits.is_empty()
            && let Some(change) = replaced.find(|change| is_named(&change.address))
        {
            return Err(FixObstacle::Replaced(change.address.clone()));
        }
        let (form, text, edited) = match test_case.change.as_deref() {
            Some(change) if edits.is_empty() => (Form::Commands, commands(change, remedies), None),
            Some(TerraformChange { after: Folder::Dir(dir), tool, .. }) => {
                let edited = Edited::in_repository(dir, *tool, &edits)?;
                if !edited.stays_in_the_root() {
                    notes.push(
                        "It edits a module outside the root, so `patch -p1` takes it at the top of the repository."
                            .to_owned(),
                    );
                }
                (Form::Patch, to_patch(&edited, edited.place(), &RaceSecrets(redactor))?, Some(Rc::new(edited)))
            }
            _ => (Form::Blocks, to_paste(&edits), None),
        };
        Ok(Self { form, text, notes: notes.iter().map(|note| redactor.clean_names(note)).collect(), edited })
    }
}

fn commands(change: &TerraformChange, remedies: &[Remedy]) -> String {
    let line = |targets: Vec<&String>, replace: &[String]| {
        let flags =
            targets.iter().map(|it| format!("-target={it}")).chain(replace.iter().map(|it| format!("-replace={it}")));
        let command = [change.tool.name(), if change.destroy { "destroy" } else { "apply" }];
        let words: Vec<String> = command.into_iter().map(str::to_owned).chain(flags).collect();
        shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default() + "\n"
    };
    line(remedies.iter().flat_map(Remedy::addresses).collect(), &change.replace)
        + &line(change.targets.iter().collect(), &[])
}
