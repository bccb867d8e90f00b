//! Reading a scenario or a config from a file or from standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use toml_parser::lexer::TokenKind;

use crate::scenario::Scenario;
use crate::scenario::reader::Fault;

/// The error names the file.
pub fn scenario(path: &Path) -> Result<Scenario, String> {
    let in_file = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
    Scenario::parse(&read(path).map_err(|error| in_file(&error))?).map_err(|error| in_file(&error))
}

/// Only its comments may be in an encoding other than UTF-8, or than what its byte-order mark says.
pub fn read(path: &Path) -> io::Result<String> {
    let bytes = bytes(path, "a scenario")?;
    let (text, _, is_malformed) = UTF_8.decode(&bytes);
    let is_prose = path.extension().is_some_and(|ending| ending == "md");
    let mut tokens = toml_parser::Source::new(&text).lex().filter(|it| is_prose || it.kind() != TokenKind::Comment);
    let bad = tokens.find_map(|token| {
        Some(token.span().start() + text[token.span().start()..token.span().end()].find('\u{fffd}')?)
    });
    match bad.filter(|_| is_malformed) {
        Some(at) => {
            let fault = Fault::new(at, "this is not UTF-8, which TOML requires; save it as UTF-8");
            Err(io::Error::other(fault.locate(&text)))
        }
        None => Ok(text.into()),
    }
}

pub fn config(path: &Path) -> io::Result<String> {
    Ok(UTF_8.decode(&bytes(path, "a config")?).0.into())
}

/// Reads no further than one byte past the limit, so that a huge file is refused at once.
fn bytes(path: &Path, what: &str) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(Scenario::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > Scenario::MAX_BYTES {
        return Err(io::Error::other(format!("{what} may have at most 1 MB ({} bytes)", Scenario::MAX_BYTES)));
    }
    Ok(bytes)
}
