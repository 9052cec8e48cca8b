//! Finding a file's code fences.
//!
//! CommonMark lets a closing fence be indented, so the context line " ```" in a diff of a Markdown
//! file would end the diff there. Fences are therefore found here, and Markdown is read around
//! them.

/// A fenced block, by the indexes of its lines.
#[derive(Clone, Copy, Debug)]
pub struct Fence {
    pub open: usize,
    /// `None` when the file ends first.
    pub close: Option<usize>,
    indent: usize,
}

impl Fence {
    /// The text between the fence lines, as it was before it was fenced.
    pub fn body(&self, lines: &[&str]) -> String {
        // A CR belongs to the file where the fence line has one too, and else to the diffed code.
        let is_crlf = lines[self.open].ends_with('\r');
        let lines = &lines[self.open + 1..self.close.unwrap_or(lines.len())];
        let mut body = String::with_capacity(lines.iter().map(|line| line.len() + 1).sum());
        for line in lines {
            let line = line.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(line);
            body.push_str(&line[indent(line).min(self.indent)..]);
            body.push('\n');
        }
        body
    }
}

/// A line that starts with three or more backticks or tildes.
pub struct Marker<'a> {
    indent: usize,
    run: &'a str,
    info: &'a str,
}

impl<'a> Marker<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let indent = indent(line);
        let rest = &line[indent..];
        let sign = rest.chars().next().filter(|sign| matches!(sign, '`' | '~'))?;
        let (run, info) = rest.split_at(rest.len() - rest.trim_start_matches(sign).len());
        let is_fence = indent < 4 && run.len() >= 3 && !(sign == '`' && info.contains('`'));
        is_fence.then_some(Self { indent, run, info: info.trim() })
    }

    pub fn closes(&self, opener: &Self) -> bool {
        self.run.starts_with(opener.run) && self.info.is_empty()
    }
}

pub fn find(lines: &[&str]) -> Vec<Fence> {
    let mut fences = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        if let Some(opener) = Marker::read(lines[at]) {
            let info = opener.info.to_lowercase();
            let is_diff = info.contains("diff")
                || info.contains("patch")
                || lines.get(at + 1).is_some_and(|first| starts_a_diff(first.trim_start()));
            let closes =
                |line: Marker| line.closes(&opener) && (!is_diff || line.indent <= opener.indent);
            let close = (at + 1..lines.len()).find(|&n| Marker::read(lines[n]).is_some_and(closes));
            fences.push(Fence { open: at, close, indent: opener.indent });
            at = close.unwrap_or(lines.len());
        }
        at += 1;
    }
    fences
}

pub fn starts_a_diff(text: &str) -> bool {
    ["diff ", "--- ", "@@", "Index: "].iter().any(|start| text.starts_with(start))
}

fn indent(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}
