//! The picture of a race: a lane for each of the two operations, with the wrong order beside the right one. Time runs down.

use maud::{Markup, html};

use crate::change::RaceDiagram;
use crate::wrap::label_lines;

const LANE: usize = 200;
const MARGIN: usize = 6;
const LINE: usize = 15;
/// How many characters of the page's monospaced font fit in a box. SVG breaks no lines by itself.
const COLUMNS: usize = 25;
/// The lists beside the picture have the whole of a longer text.
const MOST_LINES: usize = 7;
/// The room between the two steps, which the missing edge crosses.
const GAP: usize = 44;

pub(super) fn figures(diagram: &RaceDiagram) -> Markup {
    let [early, late] = &diagram.operations;
    let lanes = [&early.label, &late.label].map(|label| lines(label));
    let wrong = [format!("1. {}", early.detail), format!("2. {}", late.detail)].map(|text| lines(&text));
    let right = ["2. runs after it", "1. runs first"].map(lines);
    let (heading, step) = (height(&lanes), height(&wrong));
    let (first, second) = (heading + 2 * MARGIN, heading + 2 * MARGIN + step + GAP);
    let end = second + step + 2 * MARGIN;
    let figure =
        |class: &str, caption: &str, steps: &[Vec<String>; 2], tops: [usize; 2], ending: &str, edge: Markup| {
            html! {
                figure class=(class) {
                    figcaption { (caption) }
                    svg viewBox={ "0 0 " (2 * LANE) " " (end + 2 * LINE + 2) } role="img" {
                        title { (caption) ". " (ending) "." }
                        @for lane in 0..2 {
                            line.lifeline x1=(middle(lane)) x2=(middle(lane)) y1=(heading) y2=(end) {}
                            (text_box("operation", lane, 1, heading, &lanes[lane]))
                            (text_box("action", lane, tops[lane], step, &steps[lane]))
                        }
                        (edge)
                        rect.ending x=(MARGIN) y=(end) width=(2 * (LANE - MARGIN)) height=(2 * LINE) rx="6" {}
                        text.outcome x=(LANE) y=(end + LINE + 4) { (ending) }
                    }
                }
            }
        };
    let (from, across) = (first + step, first + step + GAP / 2 + 4);
    let edge = html! {
        path.edge d={ "M" (middle(1)) " " (from) "V" (across) "H" (middle(0)) "V" (second - 6) } {}
        path.arrow d={ "M" (middle(0)) " " (second) "l-5 -8h10z" } {}
        text.edge-label x=(LANE - MARGIN) y=(across - 7) { (RaceDiagram::MISSING_EDGE) }
    };
    html! {
        div.race {
            (figure("fails", "Wrong order", &wrong, [first, second], diagram.wrong_end, html! {}))
            (figure("survives", "Right order", &right, [second, first], RaceDiagram::RIGHT_END, edge))
        }
    }
}

fn middle(lane: usize) -> usize {
    lane * LANE + LANE / 2
}

fn lines(text: &str) -> Vec<String> {
    let mut lines = label_lines(text, COLUMNS);
    if lines.len() > MOST_LINES {
        // The end of an address is what tells it from the other.
        lines.splice(2..lines.len() + 3 - MOST_LINES, ["…".to_owned()]);
    }
    lines
}

fn height(texts: &[Vec<String>; 2]) -> usize {
    texts[0].len().max(texts[1].len()) * LINE + 2 * MARGIN
}

fn text_box(class: &str, lane: usize, top: usize, height: usize, lines: &[String]) -> Markup {
    let first_baseline = top + (height - lines.len() * LINE) / 2 + LINE - 4;
    html! {
        g class=(class) {
            rect x=(lane * LANE + MARGIN) y=(top) width=(LANE - 2 * MARGIN) height=(height) rx="6" {}
            @for (number, line) in lines.iter().enumerate() {
                text x=(middle(lane)) y=(first_baseline + number * LINE) { (line) }
            }
        }
    }
}
