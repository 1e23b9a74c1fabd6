//! The picture of a race in a comment, which GitHub and GitLab draw from Mermaid.

use super::RaceDiagram;
use crate::escape::mermaid_text;
use crate::wrap::label_lines;

/// How many characters a line of a label has. Mermaid would make a lane as wide as its address.
const WIDTH: usize = 40;

fn label(text: &str) -> String {
    label_lines(text, WIDTH).iter().map(|line| mermaid_text(line)).collect::<Vec<_>>().join("<br/>")
}

/// A lane for each operation, with the wrong order and then the right one.
pub(super) fn lines(diagram: &RaceDiagram) -> String {
    let [early, late] = &diagram.operations;
    let lines = [
        "sequenceDiagram".to_owned(),
        format!("  participant A as {}", label(&early.label)),
        format!("  participant B as {}", label(&late.label)),
        "  alt Wrong order".to_owned(),
        format!("    Note over A: 1. {}", label(&early.detail)),
        format!("    Note over B: 2. {}", label(&late.detail)),
        format!("    Note over A,B: {}", diagram.wrong_end),
        "  else Right order".to_owned(),
        "    Note over B: 1. runs first".to_owned(),
        format!("    B-->>A: {}", RaceDiagram::MISSING_EDGE),
        "    Note over A: 2. runs after it".to_owned(),
        format!("    Note over A,B: {}", RaceDiagram::RIGHT_END),
        "  end".to_owned(),
    ];
    lines.map(|line| line + "\n").concat()
}
