//! Fits lines to the width of a terminal or of a label.

use console::measure_text_width;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

/// With less room than this, a table's last cell goes on under the start of its line.
const NARROWEST_CELL: usize = 30;
const HANG: usize = 4;

/// A command, a comment in settings or an added line of a patch would mean something else if it were broken.
fn is_to_be_copied(line: &str) -> bool {
    ["applyrace ", "# ", "+"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Breaks lines at spaces.
pub fn wrap(text: &str, width: usize) -> String {
    let fit = |line: &str| {
        if measure_text_width(line) <= width || is_to_be_copied(line) {
            return line.to_owned();
        }
        let indent = " ".repeat(hanging_indent(line, width));
        let options = Options::new(width).subsequent_indent(&indent);
        textwrap::fill(line, options.break_words(false).word_splitter(WordSplitter::NoHyphenation))
    };
    text.split('\n').map(fit).collect::<Vec<_>>().join("\n")
}

/// The lines of a label in a picture. An address is one long word, so it breaks after its dots and underscores too.
pub(crate) fn label_lines(text: &str, width: usize) -> Vec<String> {
    let parts = WordSeparator::Custom(|line| Box::new(line.split_inclusive([' ', '.', '_', '/']).map(Word::from)));
    let options = Options::new(width).word_separator(parts).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&crate::escape::plain(text), options).into_iter().map(String::from).collect()
}

fn hanging_indent(line: &str, width: usize) -> usize {
    let margin = line.len() - line.trim_start().len();
    let last_cell = line.rfind("  ").filter(|&gap| gap >= margin).map(|gap| measure_text_width(&line[..gap + 2]));
    last_cell.filter(|column| column + NARROWEST_CELL <= width).unwrap_or(margin + HANG)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_cell_goes_on_in_its_column_if_there_is_room() {
        let line = "  a  \u{1b}[31mFLAKY\u{1b}[0m  loud, stuck: a second apply does not mend it\n";
        let start = "  a  \u{1b}[31mFLAKY\u{1b}[0m  loud, stuck: a second apply";
        assert_eq!(wrap(line, 42), format!("{start}\n            does not mend it\n"));
        assert_eq!(wrap(line, 41), format!("{start}\n      does not mend it\n"));
        assert_eq!(wrap(line, 56), line);
    }

    #[test]
    fn commands_and_names_are_never_broken() {
        let command = "  applyrace replay 'my report/schedules/a.json'\n";
        assert_eq!(wrap(command, 20), command);
        assert_eq!(wrap("writes kube-system/aws-auth", 10), "writes\n    kube-system/aws-auth");
    }
}
