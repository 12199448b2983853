//! The explorer: one page that holds every layer, and needs neither a server nor the network.

mod data;
mod layers;
mod ties;

use std::path::PathBuf;

use wavelift::{Diagnostic, Result};

use crate::gather::{self, Input};
use crate::{Answer, Options};
use layers::Layers;

/// One module, in which each may use what the earlier ones define.
const SCRIPTS: [&str; 10] = [
    include_str!("model.js"),
    include_str!("search.js"),
    include_str!("settings.js"),
    include_str!("row.js"),
    include_str!("pane.js"),
    include_str!("details.js"),
    include_str!("plot.js"),
    include_str!("navigation.js"),
    include_str!("keys.js"),
    include_str!("main.js"),
];

pub fn explore(paths: &[PathBuf], options: &Options) -> Result<Answer<Vec<u8>>> {
    let Answer { found: paths, mut warnings } = gather::list(paths)?;
    let mut layers = Layers::default();
    for path in &paths {
        options.note_read(path);
        warnings.extend(Input::read(path).and_then(|input| layers.add(input, options)).err());
    }
    if layers.files.is_empty() {
        return Err(warnings.pop().map_or_else(
            || Diagnostic::error("these paths hold no source, IR or machine code"),
            |last| Diagnostic::error(last.message()).in_file(last.file().unwrap_or_default()),
        ));
    }
    let (style, body) = (include_str!("page.css"), include_str!("body.html"));
    let head = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>wavelift</title>\n<style>\n{style}</style>\n{body}\
         <script id=\"data\" type=\"application/json\">"
    );
    let mut page = head.into_bytes();
    data::write(&layers, &mut page).expect("plain data can always be written to a vector");
    page.extend(format!("</script>\n<script type=\"module\">\n{}</script>\n</html>\n", SCRIPTS.concat()).bytes());
    Ok(Answer { found: page, warnings })
}
