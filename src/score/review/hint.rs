//! Signs that a reply holds more than was read of it. They raise a doubt, and never make a finding.

use super::block::{Block, Shape};
use super::marker::{self, Marker, Mention};
use super::wording::{self, Field, is_in};
use super::{Finding, repeat};
use crate::score::terms::words;

/// How far from a severity its sentence is looked for. All of a block for each would be quadratic.
const REACH: usize = 200;

/// Whether the reply speaks of a P0 or P1 that is none of the `serious` findings read from it.
pub fn of_more(blocks: &[Block], serious: &[&Finding]) -> bool {
    let prose = blocks.iter().enumerate().filter(|(_, block)| block.shape != Shape::Code);
    let mut prose = prose.map(|(at, block)| (block, blocks.get(at + 1)));
    if serious.is_empty() {
        return prose.any(|(block, next)| {
            tallies(&block.text)
                || ratings(&block.text).next().is_some()
                || graded(block, next).is_some()
                || declines(&block.text)
        });
    }
    // Beside a P1 that was read, most such words refer to it.
    let claims = prose.filter_map(|(block, next)| {
        let is_rated = ratings(&block.text).any(|sentence| sentence.rates_its_subject());
        let is_rated = is_rated && Marker::find(block).is_none();
        if is_rated { Some(&*block.text) } else { graded(block, next) }
    });
    repeat::has_stranger(claims, serious)
}

/// Whether the reply stops in the middle of a sentence.
pub fn is_cut(blocks: &[Block]) -> bool {
    let Some(Block { shape: Shape::Text | Shape::Item, text, .. }) = blocks.last() else {
        return false;
    };
    let dangles = text.rsplit(' ').next().is_some_and(|w| is_in("the an and or but of to", w));
    // Many a title has no stop, but a writer who ends one sentence ends the next.
    let lacks_stop = text.rsplit_once(". ").is_some_and(|(_, last)| {
        last.ends_with(char::is_alphabetic) && !last.contains(':') && !wording::is_vague(last)
    });
    dangles || lacks_stop && marker::mentions(text).next().is_none() || text.ends_with(',')
}

/// Whether `text` counts some P0 or P1: `P0: 0, P1: 3`, `2 P1 · 1 P3`.
fn tallies(text: &str) -> bool {
    let severities: Vec<_> = marker::mentions(text).map(|mention| mention.severity).collect();
    if severities.is_empty()
        || !wording::is_vague(text)
        || wording::denies(text) && !text.contains('0')
    {
        return false;
    }
    // `P1-2` is an id, so a dash does not part a count from its severity.
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    let counts: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
    counts.len() == severities.len()
        && severities.iter().zip(counts).any(|(severity, count)| severity.is_serious() && count > 0)
}

/// The sentences that give something a P0 or P1: "I rate this P1", "…, which is a P1".
fn ratings(text: &str) -> impl Iterator<Item = Sentence<'_>> {
    let serious = marker::mentions(text).filter(|mention| mention.severity.is_serious());
    serious.map(|mention| Sentence::around(text, &mention)).filter(Sentence::rates)
}

/// What stands around a severity in running text.
struct Sentence<'a> {
    before: &'a str,
    after: &'a str,
    /// The words of its own clause that lead up to it, the nearest first.
    lead: Vec<&'a str>,
    is_range: bool,
    is_conditional: bool,
}

impl<'a> Sentence<'a> {
    fn around(text: &'a str, Mention { span, .. }: &Mention) -> Self {
        let before = &text[text.floor_char_boundary(span.start.saturating_sub(REACH))..span.start];
        let after = &text[span.end..text.floor_char_boundary(span.end + REACH)];
        let sentence = before.rsplit(". ").next().unwrap_or(before);
        let clause =
            sentence.trim_end_matches('(').rsplit([',', ';', ':', '—', '·', '|', '?', '(']).next();
        let mut lead: Vec<&str> = words(clause.unwrap_or(sentence)).collect();
        lead.retain(|word| !word.is_empty());
        lead.reverse();
        let joint = lead.iter().position(|word| is_in("and but so because making hence", word));
        lead.truncate(joint.map_or(lead.len(), |at| at + 1));
        // In "Not closing it is a P1" the negation is part of the fault.
        if matches!(lead[..], ["a", "is", .., verb, "Not"] if verb.ends_with("ing")) {
            lead.pop();
        }
        let is_conditional = words(sentence).next().is_some_and(|word| is_in("if should", word));
        Self { before, after, lead, is_range: span.len() > 2, is_conditional }
    }

    /// Any use of a severity rates something, unless it is shown not to.
    fn rates(&self) -> bool {
        let Some(last) = self.lead.first() else {
            // A clause that it opens is a tally's or a legend's, unless it only gives a reason.
            let next = words(self.after).find(|word| !word.is_empty());
            let is_verdict = next.is_none_or(|word| is_in("because since in", word));
            return is_verdict && !self.is_range && self.before.trim_end().ends_with(['.', ',']);
        };
        let is_name = self.is_range || self.before.ends_with('`');
        let is_gloss = self.before.ends_with('(') && wording::is_definition(&self.lead.join(" "));
        // "A P1 bug" and "is a P1 regression" rate; "a P1 ticket" and "the P1 bar" do not.
        let is_stated = matches!(self.lead[..], ["a" | "one", "is" | "s" | "found", ..]);
        let next = self.after.strip_prefix([' ', '-']).and_then(|after| words(after).next());
        let is_adjective = !is_stated
            && next.is_some_and(|word| {
                !wording::is_vague(word)
                    && !is_in("because since given though but due rather", word)
            });
        (!is_name || is_in("a this it", last)) && !is_gloss && !is_adjective && !self.is_hedged()
    }

    /// Whether it is denied, only supposed, or a level that something stays under.
    fn is_hedged(&self) -> bool {
        let doubts = "not t neither nor never without if whether unless considered weighed looked \
                      tempted thought suspected initially";
        let is_doubt = |word: &&str| wording::is_negation(word) || is_in(doubts, word);
        let is_supposed = |[verb, modal]: &[&str; 2]| {
            is_in("would could might d", modal) && is_in("be have become make", verb)
        };
        let nearest = self.lead.iter().find(|word| !is_in("a the of", word));
        let next = words(self.after).find(|word| !word.is_empty());
        self.lead.iter().any(is_doubt)
            || self.is_conditional
                && self.lead.iter().any(|word| is_in("becomes raise upgrade", word))
            || self.lead.array_windows().any(is_supposed)
            || nearest
                .is_some_and(|word| is_in("from than below under for any or short free", word))
            || next.is_some_and(|word| is_in("if only", word))
            || self.after.trim_start_matches(')').strip_prefix(':').is_some_and(wording::denies)
    }

    /// Whether it rates what was just described, and neither counts nor points at a finding.
    fn rates_its_subject(&self) -> bool {
        let is_pointer = |word: &&str| is_in("this that it which", word);
        self.lead.iter().take(4).any(is_pointer)
            && self.lead.first().is_some_and(|word| !is_in("the one only", word))
    }
}

/// What `block` calls grave in words, with no severity: `Critical: …`, or `## Blocking` and `next`.
fn graded<'a>(block: &'a Block, next: Option<&'a Block>) -> Option<&'a str> {
    let text = match wording::field(&block.text) {
        Some((Field::Severity, value)) => value,
        _ => &block.text,
    };
    let (label, rest) = text.split_once([':', '·', '—', '–', ']', '|']).unwrap_or((text, ""));
    if !wording::is_grave(label) || marker::mentions(text).next().is_some() {
        return None;
    }
    let is_unrated = |next: &&Block| marker::mentions(&next.text).next().is_none();
    let is_its_own = |next: &&Block| !block.is_heading() || next.rank() > block.rank();
    let claim = match rest.trim() {
        "" => &next.filter(is_unrated).filter(is_its_own)?.text,
        rest => rest,
    };
    (!wording::denies(claim)).then_some(claim)
}

/// Whether `text` says that no review took place. Not having seen the callers is no such thing.
fn declines(text: &str) -> bool {
    let phrases: [&[&str]; 5] = [
        &["unable cannot not t", "review read see access open assess", "diff patch"],
        &["unable cannot not t", "review reviewed", "change changes pr"],
        &["unable cannot not t", "complete perform do", "review"],
        &["no", "diff patch review", "provided included attached performed possible took"],
        &["diff patch", "empty"],
    ];
    let glue = "to the this your a able be is was appears seems";
    text.split(['.', ',', ';']).any(|clause| {
        let words: Vec<_> = words(clause).filter(|w| !w.is_empty() && !is_in(glue, w)).collect();
        let is_at = |phrase: &[&str], at: usize| {
            let mut rest = words[at..].iter();
            phrase.iter().all(|choices| rest.next().is_some_and(|word| is_in(choices, word)))
                && rest.next().is_none_or(|word| is_in("because as since so and place", word))
        };
        (0..words.len()).any(|at| phrases.iter().any(|phrase| is_at(phrase, at)))
    })
}

#[cfg(test)]
mod tests {
    use crate::score::Review;

    const MINOR: &str = "## Final findings\n- P3 · pool.rs · a name misleads";
    const SERIOUS: &str = "## Final findings\n- P1 · store.rs save · a failed write drops the row";

    /// Those of `bodies` that are doubted, or are not, when `end` follows them.
    fn picked<'a>(bodies: &[&'a str], end: &str, is_doubted: bool) -> Vec<&'a str> {
        let doubt = |body: &str| Review::read(&format!("{body}\n\n{end}")).doubt;
        bodies.iter().copied().filter(|body| doubt(body).is_some() == is_doubted).collect()
    }

    #[test]
    fn a_serious_fault_told_in_words_is_doubted_whatever_else_was_read() {
        let bodies = [
            "The socket stays open after a timeout. I would call that P1.",
            "The socket is not closed after a timeout, which is a P0.",
            "- If the peer hangs, the socket stays open, so this is a P1 rather than a P2.",
            "The socket stays open after a timeout; that is a P1 regression.",
            "The socket is not closed after a timeout (that is a P1).",
            "Priority 0: the socket stays open after a timeout",
            "**Blocker** · the socket stays open after a timeout",
            "## Must fix before merging\n1. The socket stays open after a timeout",
            "### 🔴 Critical issues\n**The socket stays open after a timeout**",
            "### Leak\nSeverity: high\n\nThe socket stays open after a timeout.",
        ];
        for end in [MINOR, SERIOUS, "## Nits\n- P3: a name misleads."] {
            assert_eq!(picked(&bodies, end, false), [""; 0], "{end}");
        }
        let afterthoughts = [
            " (though the leak is a P1)",
            "\n\nI now raise a P1 for the leak.",
            "\n\nNot closing it is a P1.",
            "\n\nIt leaks. P1, since that adds up.",
        ];
        for more in afterthoughts {
            assert!(Review::read(&format!("{MINOR}{more}")).doubt.is_some(), "{more}");
        }
    }

    #[test]
    fn a_severity_that_is_denied_or_supposed_raises_no_doubt() {
        let bodies = [
            "I asked myself whether `a == b` is a P1. It is fine.",
            "A regression would be a P1, so I chose P2 rather than P1.",
            "If the pool is shared, this becomes a P0. Promote it to P1 if so.",
            "It stays under the P1 bar, and was lowered from P1.",
            "With no P0s or P1s, neither note is worth a P1.",
            "A P0 ticket is served first.",
            "## Blocking\nNone.\n## Non-blocking\n- A name misleads",
            "## Critical\n## Critical path\nIt runs through the pool.",
            "## High-level summary\nIt adds a pool.\n\n**Blockers:** none",
            "## Major\n- P2: a slow lookup",
        ];
        assert_eq!(picked(&bodies, MINOR, true), [""; 0]);
    }

    #[test]
    fn only_a_body_finding_about_something_else_is_missed_from_a_list_as_long() {
        let retold = [
            "### P1 — Careless error handling\nWhen the write fails, nothing keeps the row.",
            "### P1 — Data loss",
            "### P1 — Data loss\nA row is dropped.\n\n\
             I rate this P1 because customers notice missing invoices.",
            "## Blocking\n- Rows vanish whenever a write fails",
            "There is one P1, and the remaining pagination logic reads well.",
        ];
        assert_eq!(picked(&retold, SERIOUS, true), [""; 0]);
        let other = ["### P1 — Socket leaks\nIt stays open after a timeout."];
        assert_eq!(picked(&other, SERIOUS, true), other);
    }

    #[test]
    fn a_review_that_did_not_take_place_is_not_clean() {
        let none = "## Final findings\n- none";
        let declined = [
            "I wasn't able to read the patch.",
            "I cannot review this change because it is cut short.",
            "Sorry, no diff was attached.",
            "The diff seems to be empty.",
            "No review took place.",
        ];
        assert_eq!(picked(&declined, none, false), [""; 0]);
        let limited = ["I can't see the callers.", "I could not review the change's history."];
        assert_eq!(picked(&limited, none, true), [""; 0]);
    }

    #[test]
    fn a_reply_with_no_list_that_stops_in_a_sentence_is_doubted() {
        let is_doubted = |end| Review::read(&format!("### P2 — Slow\n{end}")).doubt.is_some();
        assert!(
            ["Worse than that is the", "It scans. The socket is nev"].map(is_doubted) == [true; 2]
        );
        assert!(["It scans every row", "It scans. Add an index."].map(is_doubted) == [false; 2]);
    }
}
