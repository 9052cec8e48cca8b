//! Cutting a line of shell into its simple commands, without running any of it.

/// One command of a list or a pipeline.
pub struct Simple {
    /// Unquoted, and without the redirections of output.
    pub words: Vec<String>,
    /// Whether it reads what the command before it prints.
    pub is_piped: bool,
    /// The variable that stands, in later words, for what it prints.
    pub printed_to: Option<String>,
}

/// In the order in which they run, so a substitution comes before the command that holds it.
pub fn simple_commands(line: &str) -> Vec<Simple> {
    let mut commands = Vec::new();
    cut(&mut line.chars(), None, &mut commands);
    commands
}

/// Reads up to `closer`.
fn cut(chars: &mut std::str::Chars, closer: Option<char>, commands: &mut Vec<Simple>) {
    let (mut piece, mut quote, mut is_piped) = (String::new(), None, false);
    let mut subshells = 0;
    while let Some(c) = chars.next() {
        let opens = chars.as_str().starts_with('(');
        match (quote, c) {
            (None | Some('"'), '\\') => piece.extend([c].into_iter().chain(chars.next())),
            (None, '\'' | '"') => {
                quote = Some(c);
                piece.push(c);
            }
            (Some(open), _) if open == c => {
                quote = None;
                piece.push(c);
            }
            (None, _) if Some(c) == closer && subshells == 0 => break,
            (None | Some('"'), '$' | '`') | (None, '<') if opens || c == '`' => {
                let closer = if c == '`' { Some(c) } else { chars.next().and(Some(')')) };
                cut(chars, closer, commands);
                let name = format!("_{}", commands.len());
                piece += &format!("${{{name}}}");
                commands.last_mut().into_iter().for_each(|it| it.printed_to = Some(name.clone()));
            }
            (None, '&') if piece.ends_with('>') => piece.push(c),
            (None, ';' | '&' | '|' | '(' | ')' | '\n') => {
                subshells += i32::from(c == '(') - i32::from(c == ')');
                let is_blank = piece.trim().is_empty();
                commands.extend(simple(&std::mem::take(&mut piece), is_piped));
                // The second bar of `||` follows nothing.
                is_piped = if c == '|' { !(is_blank && is_piped) } else { is_blank && is_piped };
            }
            _ => piece.push(c),
        }
    }
    commands.extend(simple(&piece, is_piped));
}

fn simple(piece: &str, is_piped: bool) -> Option<Simple> {
    let (mut given, mut words) = (shlex::split(piece)?.into_iter(), Vec::new());
    while let Some(word) = given.next() {
        match word.trim_start_matches(|c: char| c.is_ascii_digit()) {
            ">" | ">>" => drop(given.next()),
            "<" => {}
            output if output.starts_with('>') => {}
            _ => words.push(word.trim_start_matches('<').to_owned()),
        }
    }
    (!words.is_empty()).then_some(Simple { words, is_piped, printed_to: None })
}
