//! Shrinking a module that shows a flaw. It edits text blindly, and the reader refuses what that breaks.

use super::flaw::Flaw;

/// The words that a line is still valid without.
const DROPPABLE: [&str; 10] = [
    " nuw",
    " nsw",
    " exact",
    " disjoint",
    " nneg",
    " samesign",
    " inbounds",
    " volatile",
    " noundef",
    " nonnull",
];

/// Each step drops a line or shortens one, so it ends.
pub fn reduce(mut flaw: Flaw, find: &dyn Fn(&str) -> Option<Flaw>) -> Flaw {
    loop {
        let size = flaw.input.len();
        for at in (0..flaw.input.lines().count()).rev() {
            let mut smaller = variants(&flaw.input, at).into_iter().filter_map(|text| find(&text));
            if let Some(found) = smaller.find(|found| found.kind == flaw.kind) {
                flaw = found;
            }
        }
        if flaw.input.len() >= size {
            return flaw;
        }
    }
}

/// The text without the line `at` or all that starts there, or with that line simpler.
fn variants(text: &str, at: usize) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let Some(&line) = lines.get(at).filter(|line| !line.starts_with("target")) else { return Vec::new() };
    let splice = |count: usize, new: Option<&str>| -> String {
        let mut text = String::new();
        for line in [&lines[..at], new.as_slice(), &lines[at + count..]].concat() {
            text += line;
            text.push('\n');
        }
        text
    };
    let until =
        |ends: fn(&str) -> bool| lines[at + 1..].iter().position(|line| ends(line)).map(|count| count + 1);
    let without = splice(1, None);
    let mut found = vec![without.clone()];
    if line.starts_with("define") {
        found.extend(until(|line| line == "}").map(|count| splice(count + 1, None)));
    } else if line.ends_with(':') {
        found.extend(until(|line| !line.starts_with(' ')).map(|count| splice(count, None)));
    } else if let Some((name, rest)) = line.trim().split_once(" = ")
        && line.starts_with(' ')
    {
        let header = lines[..at].iter().rfind(|line| line.starts_with("define")).unwrap_or(&"");
        let others = names(rest).chain(names(header)).filter(|&other| other != name);
        found.extend(others.chain(["zeroinitializer"]).map(|other| rename(&without, name, other)));
    } else if line.starts_with("  br i1") || line.starts_with("  switch") {
        let targets = line.split("label ").skip(1).filter_map(|rest| names(rest).next());
        found.extend(targets.map(|target| splice(1, Some(&format!("  br label {target}")))));
        found.push(splice(1, Some("  unreachable")));
    }
    for word in DROPPABLE {
        if line.contains(word) {
            found.push(splice(1, Some(&line.replace(word, ""))));
        }
    }
    found.extend(line.rsplit_once(", !").map(|(bare, _)| splice(1, Some(bare))));
    found
}

fn ends_name(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '.' && letter != '_'
}

/// The local names in `text`, each with its `%`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('%').map(|(start, _)| {
        &text[start..text[start + 1..].find(ends_name).map_or(text.len(), |end| start + 1 + end)]
    })
}

/// Replaces `old` where no more of a name follows it.
pub fn rename(text: &str, old: &str, new: &str) -> String {
    let mut pieces = text.split(old);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| done + if piece.starts_with(ends_name) { new } else { old } + piece)
}
