//! The rules, one concern a file.

mod blind_spots;
mod creates;
mod effect;
mod grants;
mod managers;
mod removals;
mod tokens;

use super::fix::Fixer;
use super::{Context, Notes};

pub(super) fn apply(context: &Context, notes: &mut Notes) {
    let mut fixer = Fixer::new(context.plan);
    for (object, holders) in context.holdings.iter() {
        removals::check(context, object, holders, &mut fixer, notes);
        creates::check(context, object, holders, &mut fixer, notes);
        managers::check(context, object, holders, notes);
    }
    blind_spots::note(context, notes);
    grants::check(context, notes);
    tokens::check(context, notes);
}
