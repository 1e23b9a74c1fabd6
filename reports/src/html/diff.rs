//! What a write did to one field, line by line.

use std::time::Duration;

use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};

use crate::FieldChange;
use crate::escape::plain;

pub(super) fn field(change: &FieldChange) -> Markup {
    let [before, after] =
        [&change.before, &change.after].map(|value| value.iter().flat_map(|text| text.lines()).collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&before, &after);
    let fate = match (&change.before, &change.after) {
        (None, _) => " (added)",
        (_, None) => " (removed)",
        _ => "",
    };
    html! {
        div.diff {
            b { (plain(&change.path)) (fate) }
            @for line in diff.iter_all_changes() {
                @match line.tag() {
                    ChangeTag::Delete => del { (plain(line.value())) },
                    ChangeTag::Insert => ins { (plain(line.value())) },
                    ChangeTag::Equal => span { (plain(line.value())) },
                }
            }
        }
    }
}
