//! Any text as LaTeX that compiles without a package.

/// Prints a character that the document's engine and packages know, and otherwise its code point.
pub(super) const FALLBACK: &str = r"\providecommand\CumuloChar[2]{\ifdefined\Umathcode#1\else
\ifcsname u8:\detokenize{#1}\endcsname#1\else\ifdefined\CJKfamily#1\else[U+#2]\fi\fi\fi}%
";

/// Signs that only the mathematical fonts have, each with its command.
const MATHS: &str = "±pm ≥geq ≤leq ≠neq ≈approx ∞infty ∼sim ≡equiv ∈in ∑sum √surd ⇒Rightarrow ↔leftrightarrow \
    αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho ςvarsigma \
    σsigma τtau υupsilon φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega";

/// Whether LaTeX may have it only in the font encoding T1, as it does `ą`, `Þ` and `«`.
fn may_need_t1(character: char) -> bool {
    matches!(character, '\u{a1}'..='\u{2ff}' | '\u{1e00}'..='\u{1eff}' | '‚' | '„' | '‹' | '›')
}

/// Whether it is one of the accented letters of Western Europe, which every font encoding has.
fn is_common(character: char) -> bool {
    matches!(character, 'À'..='ÿ') && !"ÐÞðþ".contains(character)
}

fn push_other(escaped: &mut String, character: char) {
    let guarded = format!(r"\CumuloChar{{{character}}}{{{:04X}}}", u32::from(character));
    if let Some(command) = MATHS.split(' ').find_map(|entry| entry.strip_prefix(character)) {
        *escaped += &format!(r"$\{command}$");
    } else if is_common(character) {
        escaped.push(character);
    } else if may_need_t1(character) {
        *escaped += &format!(r"{{\ifdefined\Umathcode\else\fontencoding{{T1}}\selectfont\fi{guarded}}}");
    } else {
        *escaped += &guarded;
    }
}

/// About how wide a character is printed, in ems of Computer Modern, and never much less than it is.
pub(super) fn width(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | 'f' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' | '[' | ']' => 0.31,
        ' ' | '-' => 0.34,
        'r' | 's' | 't' | '(' | ')' => 0.4,
        '0'..='9' | 'a' | 'c' | 'e' | 'g' | 'o' | 'z' | '/' | '$' | '_' => 0.5,
        'm' | 'w' | '%' | '#' => 0.84,
        'a'..='z' => 0.56,
        'M' | 'W' => 1.03,
        '©' | '®' => 1.12,
        _ if character.is_ascii() || MATHS.contains(character) => 0.8,
        // LaTeX knows the letters of these blocks, with few exceptions.
        '\u{a0}'..='\u{17f}' if !"ĦħĸĿŀŉŦŧſ".contains(character) => 1.03,
        // Its code point may stand in for it.
        _ => 5.3,
    }
}

pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' => escaped += r"\textbackslash{}",
            '^' => escaped += r"\textasciicircum{}",
            '~' => escaped += r"\textasciitilde{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            // Only the typewriter font has a straight quote in every encoding.
            '"' => escaped += r"\texttt{\char34}",
            // Two of these in a row make a ligature, such as a dash.
            '-' | '\'' | ',' if escaped.ends_with(character) => escaped.extend(['{', '}', character]),
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // The first two would be read as part of the line break before them, and the last makes ligatures.
            '[' | '*' | '`' => escaped.extend(['{', character, '}']),
            _ if character.is_ascii() => escaped.push(character),
            _ => push_other(&mut escaped, character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn dashes_and_quotes_print_as_they_are_written() {
        assert_eq!(escape(r#"a---b "c" -1"#), r"a-{}-{}-b \texttt{\char34}c\texttt{\char34} -1");
    }

    #[test]
    fn what_the_default_fonts_lack_gets_another_font_or_a_stand_in() {
        assert_eq!(escape("ö≥λ東"), r"ö$\geq$$\lambda$\CumuloChar{東}{6771}");
        assert!(escape("Þ").contains(r"\fontencoding{T1}") && escape("ą").contains(r"\fontencoding{T1}"));
    }
}
