//! All that a review races: each changed root under its own settings, and under the base's where those differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use applyrace_model::Tool;
use applyrace_scenarios::ReviewSettings;
use applyrace_terraform::files::Boundary;
use applyrace_terraform::repository::{Base, Repository};

use super::roots::{self, Root, Unreviewed, Whose};
use super::settings;
use crate::cli::exit::CliFailure;

pub(super) struct Runs {
    pub(super) repository: Repository,
    /// Also those that have not changed.
    pub(super) roots: Vec<Root>,
    pub(super) unreviewed: Unreviewed,
    /// The files of the settings that differ from the base's.
    pub(super) changed_settings: BTreeSet<PathBuf>,
}

/// What the command line says of them.
pub(super) struct ReviewRequest<'a> {
    pub(super) base: &'a Base,
    pub(super) boundary: &'a Boundary,
    pub(super) config: Option<&'a Path>,
    /// They come after those of the settings. With any, no other file of variables is taken for one that is applied.
    pub(super) var_files: &'a [PathBuf],
    pub(super) engine: Option<Tool>,
    /// The report's folder, which is no change.
    pub(super) out: &'a Path,
}

impl ReviewRequest<'_> {
    pub(super) async fn runs(&self) -> Result<Runs, CliFailure> {
        let (top, places) = (self.base.top(), settings::places(self.config, self.base.top()));
        let own = settings::own(&places, top)?;
        let mut runs = self.under(&own, Whose::Own).await?;
        let mut changed: BTreeSet<PathBuf> = places.iter().flat_map(|file| runs.repository.changes_at(file)).collect();
        let earlier =
            if changed.is_empty() { own } else { settings::of_base(&places, self.base, self.boundary).await? };
        for keys in earlier.roots.values().chain([&earlier.defaults]) {
            changed.extend(settings::changed_files(keys, &runs.repository));
        }
        if changed.is_empty() {
            return Ok(runs);
        }

        let of_base = self.under(&earlier, Whose::Base).await?;
        let positions: BTreeMap<String, usize> = runs.roots.iter().map(|root| root.name.clone()).zip(0..).collect();
        for root in of_base.roots {
            let is_the_same = |own: &Root| {
                (&own.keys, &own.changes, &own.environment_files, &own.doubt)
                    == (&root.keys, &root.changes, &root.environment_files, &root.doubt)
                    && settings::changed_files(&root.keys, &runs.repository).is_empty()
            };
            match positions.get(&root.name).copied().filter(|position| is_the_same(&runs.roots[*position])) {
                Some(position) => runs.roots[position].whose = Whose::Both,
                None => runs.roots.push(root),
            }
        }
        runs.unreviewed.add_those_of_the_base(of_base.unreviewed);
        Ok(Runs { changed_settings: changed, ..runs })
    }

    async fn under(&self, settings: &ReviewSettings, whose: Whose) -> Result<Runs, CliFailure> {
        let mut settings = settings.clone();
        for keys in settings.roots.values_mut().chain([&mut settings.defaults]) {
            keys.var_files.extend(self.var_files.iter().cloned());
        }
        let repository = Repository::read(self.base, &settings.ignore, self.boundary).await?;
        let roots = roots::all(&repository, &settings, whose, self);
        let unreviewed = roots::unreviewed(&repository, &roots, self);
        Ok(Runs { repository, roots, unreviewed, changed_settings: BTreeSet::new() })
    }
}
