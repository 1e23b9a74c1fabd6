//! Loads the page in a real browser, light and dark, wide and narrow.

use std::process::Command;

use applyrace_reports::{Report, Row};
use serde_json::{Value, json};

use crate::changes::review_saying;
use crate::formats::HOSTILE;
use crate::output::review;
use crate::{file, from};

/// The page allows no script, so this one loads it in frames, and writes down what it finds there.
const PROBE: &str = r#"<body><script>
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const style = frame.contentWindow.getComputedStyle(page.body);
  const fits = text => {
    const box = text.parentNode.querySelector(':scope > rect')?.getBoundingClientRect();
    return text.getBoundingClientRect().width <= box.width;
  };
  return {
    width: +frame.width,
    colours: [style.backgroundColor, style.color],
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    headlines: all('.headline').filter(it => it.checkVisibility()).map(it => it.innerText),
    safe_roots: all('details.root').map(it => it.open),
    figure_tops: all('.race figure').map(it => it.getBoundingClientRect().top),
    labels_fit: all('.race text').every(fits),
    foreign_elements: all('script, img, a, iframe').length,
  };
}
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll('iframe')].map(measure));
</script>"#;

const WIDTHS: [u32; 2] = [1200, 360];

fn pages() -> Vec<Report> {
    let (mut loss, mut many) = (review(), review());
    let lost = json!({"id": "0123456789ab", "address": "aws_db_instance.orders", "object": "RDS instance orders",
        "cause": "is replaced", "lost": "data", "accepted": false});
    loss.results = vec![Row { losses: vec![from(lost)], ..loss.results.remove(3) }];
    let safe = many.results[2].clone();
    many.results
        .extend((0..26).map(|number| Row { scenario: format!("live/{}{number}", "x".repeat(60)), ..safe.clone() }));
    vec![Report { results: vec![safe], ..review() }, loss, many, review_saying(&HOSTILE.repeat(3))]
}

/// What the probe finds in each page, at each width.
fn measure(pages: &[Report], is_dark: bool) -> Vec<Value> {
    let (folder, mut probe) = (tempfile::tempdir().unwrap(), PROBE.to_owned());
    for (number, report) in pages.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.html")), file(report, "index.html")).unwrap();
        probe.extend(WIDTHS.map(|width| format!("<iframe src={number}.html width={width} height=900></iframe>")));
    }
    std::fs::write(folder.path().join("probe.html"), probe).unwrap();
    let mut browser = Command::new(std::env::var_os("BROWSER_FOR_TESTS").unwrap_or("chromium-headless-shell".into()));
    // Its own sandbox does not start for root, and it is to reach no host.
    browser.args([
        "--headless",
        "--no-sandbox",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--disable-background-networking",
    ]);
    browser.args(["--allow-file-access-from-files", "--timeout=60000", "--dump-dom"]);
    browser.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    browser.arg(format!("--user-data-dir={}/profile", folder.path().display()));
    let output = browser.arg(format!("file://{}/probe.html", folder.path().display())).output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    let found = shown.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    serde_json::from_str(found.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr))).0).unwrap()
}

#[test]
#[ignore = "needs Chromium: chromium-headless-shell, or the program that BROWSER_FOR_TESTS names"]
fn browser_shows_each_failure_at_once_and_nothing_overflows() {
    let pages = pages();
    for (is_dark, colours) in
        [(false, ["rgb(255, 255, 255)", "rgb(28, 33, 40)"]), (true, ["rgb(15, 19, 24)", "rgb(228, 234, 240)"])]
    {
        let found = measure(&pages, is_dark);
        assert_eq!(found.len(), pages.len() * WIDTHS.len());
        for frame in &found {
            // The colours also show that the page's policy lets its style through.
            assert_eq!(frame["colours"], json!(colours));
            assert!(
                frame["overflows"] == false && frame["labels_fit"] == true && frame["foreign_elements"] == 0,
                "{frame}"
            );
        }
        for (safe, (loss, many)) in found[0..2].iter().zip(found[2..4].iter().zip(&found[4..6])) {
            assert_eq!((&safe["safe_roots"], &safe["headlines"]), (&json!([true]), &json!([])));
            assert_eq!(loss["headlines"], json!(["Deletes RDS instance orders with its data."]));
            assert_eq!(many["safe_roots"], json!(vec![false; 27]));
            assert!(many["headlines"][0].as_str().unwrap().starts_with("Can lock users or roles in aws-auth out"));
            let are_side_by_side = many["figure_tops"][0].as_f64().unwrap() == many["figure_tops"][1].as_f64().unwrap();
            assert_eq!(are_side_by_side, many["width"] == WIDTHS[0], "{many}");
        }
    }
}
