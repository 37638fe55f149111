//! A comparison as one self-contained web page.
//!
//! The user's names and IR reach the page only as JSON, and its script shows them only as text.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

use serde_json::json;

use super::compare::{Detail, FileComparison, Totals};
use super::listing::Listing;
use super::names::{demangled, label};
use crate::parallel;

const TEMPLATE: &str = include_str!("page/page.html");

/// `failures` are the messages about the files that could not be compared.
pub fn page(against: &str, files: &[(&str, &FileComparison)], failures: &[String]) -> io::Result<String> {
    let (mut summaries, mut functions) = (Vec::new(), Vec::new());
    for (file, comparison) in files {
        let FileComparison { reference, trouble, totals, .. } = comparison;
        summaries.push(json!({ "file": file, "reference": reference, "trouble": trouble, "totals": totals }));
        let rows: io::Result<_> = parallel::try_map(&comparison.functions, |function| {
            Ok(json!({
                "file": summaries.len() - 1,
                "name": function.name,
                "label": demangled(&function.name).map(|_| label(&function.name)),
                "gap": function.gap(),
                "verdict": function.verdict,
                "input": function.input,
                "llvm": function.llvm,
                "eqopt": function.eqopt,
                "ms": function.eqopt_ms,
                "detail": function.detail.as_ref().map(|detail| pack(&function.name, detail)).transpose()?,
            }))
        });
        functions.extend(rows?);
    }
    let totals = Totals::sum(&files.iter().map(|&(_, comparison)| comparison).collect::<Vec<_>>());
    let data = json!({
        "against": against, "totals": totals, "files": summaries, "functions": functions, "failures": failures,
    });
    // Without a `<`, nothing in the data can end the element that holds it. The data goes in last.
    Ok(TEMPLATE
        .replace("/* style */", include_str!("page/page.css"))
        .replace("/* script */", include_str!("page/page.js"))
        .replace("/* data */", &data.to_string().replace('<', "\\u003c")))
}

/// A large program has tens of megabytes of listings. The page unpacks each when it is opened.
fn pack(name: &str, detail: &Detail) -> io::Result<String> {
    let listing = Listing::new(&detail.input, &[&detail.llvm, &detail.eqopt]);
    let assembly = detail.assembly.as_ref().map(|[theirs, ours]| Listing::of_assembly(theirs, ours));
    let text = serde_json::to_vec(&(demangled(name), &detail.rules, listing, assembly))?;
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(3));
    io::Write::write_all(&mut packer, &text)?;
    Ok(BASE64_STANDARD.encode(packer.finish()?))
}
