//! Kinds: their patterns, glyphs and colours, and what lies past the border.

use super::checker::{Checker, every, optional};
use super::literal::{fitted, written};
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Edges, Face, FieldId, Format, Kind, KindId, Op, Pattern, Type, Uses, Value};
use crate::syntax::{Alternative, ExprId, ExprKind, StatementKind};

/// With the values that CSS gives them.
pub(crate) const COLORS: &[(&str, u32)] = &[
    ("black", 0x000000),
    ("white", 0xffffff),
    ("gray", 0x808080),
    ("grey", 0x808080),
    ("silver", 0xc0c0c0),
    ("red", 0xff0000),
    ("maroon", 0x800000),
    ("orange", 0xffa500),
    ("yellow", 0xffff00),
    ("gold", 0xffd700),
    ("olive", 0x808000),
    ("lime", 0x00ff00),
    ("green", 0x008000),
    ("teal", 0x008080),
    ("cyan", 0x00ffff),
    ("blue", 0x0000ff),
    ("navy", 0x000080),
    ("purple", 0x800080),
    ("magenta", 0xff00ff),
    ("pink", 0xffc0cb),
    ("brown", 0xa52a2a),
    ("tan", 0xd2b48c),
];

impl Checker<'_> {
    pub(super) fn kinds(&mut self) {
        let as_field = self.first_field().map(Face::Field);
        for index in 0..self.symbols.len() {
            let symbol = &self.symbols[index];
            let (Meaning::Kind(id), StatementKind::Cell { pattern, glyph, color, .. }) =
                (symbol.meaning, &symbol.statement.kind)
            else {
                continue;
            };
            let mut alternatives = pattern.iter().flat_map(|pattern| &pattern.alternatives);
            let pattern: Option<Vec<_>> =
                alternatives.by_ref().map(|&(item, span)| self.alternative(item, span)).collect();
            let glyph = optional(glyph.map(|glyph| self.glyph(glyph)));
            let color = color.and_then(|color| self.color(color));
            let face = match (glyph, pattern.as_deref()) {
                (Some(Some(glyph)), _) => Some(Face::Fixed(glyph)),
                (Some(None), Some([Pattern::Between(Some(low), Some(high))])) if low == high => {
                    Some(Face::Fixed(low.clone()))
                }
                (Some(None), Some(_)) => as_field.clone(),
                // Any face will do, to keep `print grid` from reporting the mistake again.
                _ => Some(Face::Fixed(Value::Char('?'))),
            };
            let kind = &mut self.program.kinds[id.index()];
            (kind.pattern, kind.face, kind.color) = (pattern.unwrap_or_default(), face, color);
        }
        if self.program.kinds.is_empty() {
            let (name, pattern, span) = (String::new(), vec![Pattern::Any], Span::default());
            self.program.kinds.push(Kind { name, pattern, face: as_field, color: None, span });
        }
    }

    /// The `as` field of the first grid.
    pub(super) fn first_field(&self) -> Option<FieldId> {
        let StatementKind::ReadGrid { field, .. } = &self.first_grid?.kind else { return None };
        match self.meaning(&field.as_ref()?.text)? {
            Meaning::Field(id) => Some(id),
            _ => None,
        }
    }

    /// How the first grid is read, unless it is filled.
    pub(super) fn first_format(&self) -> Option<Format> {
        match self.first_grid.map(|statement| &statement.kind) {
            Some(StatementKind::ReadGrid { format, .. }) => Some(*format),
            None if self.is_complete => Some(Format::Chars),
            _ => None,
        }
    }

    fn alternative(&mut self, alternative: Alternative, span: Span) -> Option<Pattern> {
        let ends = match alternative {
            Alternative::One(id) => match &self.tree[id].kind {
                ExprKind::Any => return Some(Pattern::Any),
                ExprKind::Name(name) if name == "nodata" => return Some(Pattern::NoData),
                _ => {
                    return self
                        .bound(id)
                        .map(|one| Pattern::Between(Some(one.clone()), Some(one)));
                }
            },
            Alternative::Between(low, high) => [low, high],
        };
        let ends = every(ends.map(|end| optional(end.map(|id| self.bound(id)))))?;
        if let [Some(low), Some(high)] = &ends[..] {
            let error = |message| Diagnostic::new(code::BAD_PATTERN, message).label(span, "");
            let is_backwards = match (low, high) {
                (Value::Char(_), Value::Char(_)) | (Value::Int(_), Value::Int(_)) => {
                    low.code() > high.code()
                }
                (Value::Char(_), _) | (_, Value::Char(_)) => {
                    return self.fail(
                        error("this span has a char and a number")
                            .help("make both ends chars, or both numbers"),
                    );
                }
                _ => low.float() > high.float(),
            };
            if is_backwards {
                return self.fail(error("this span is empty").help("put its lower end first"));
            }
        }
        Some(Pattern::Between(ends[0].clone(), ends[1].clone()))
    }

    fn bound(&mut self, id: ExprId) -> Option<Value> {
        let span = self.span(id);
        let error = |message: &str| Diagnostic::new(code::BAD_PATTERN, message).label(span, "");
        let error = match (written(self.tree, id), &self.tree[id].kind) {
            (Some(value @ (Value::Int(_) | Value::Float(_) | Value::Char(_))), _) => {
                return self.suits_format(value, span);
            }
            (_, ExprKind::Broken) => return None,
            (_, ExprKind::Literal(Value::Text(text))) => in_single_quotes(
                error("a pattern is a char in single quotes, not text"),
                text,
                span,
            ),
            (_, ExprKind::Name(name))
                if name.chars().count() == 1 && !self.values.contains_key(name.as_str()) =>
            {
                in_single_quotes(error("a char needs single quotes"), name, span)
            }
            _ => error("a kind's pattern holds only numbers and chars that are written out").help(
                "write it as in `'#'`, `0 | 5..9` or `_`; to sort cells by a param, keep the \
                 value with `as` and use a `start`",
            ),
        };
        self.fail(error)
    }

    fn suits_format(&mut self, value: Value, span: Span) -> Option<Value> {
        let is_char = matches!(value, Value::Char(_));
        if self.first_format().is_none_or(|format| (format == Format::Chars) == is_char) {
            return Some(value);
        }
        let shown = value.to_string();
        let is_digit = shown.len() == 1 && shown.as_bytes()[0].is_ascii_digit();
        let (message, mended, formats) = match (is_char, is_digit) {
            (true, _) => ("a grid of numbers takes number patterns", shown, "`chars`"),
            (false, true) => {
                ("a grid of `chars` takes char patterns", format!("'{shown}'"), "`digits`")
            }
            (false, false) => {
                let format =
                    if matches!(value, Value::Float(_)) { "`floats`" } else { "`numbers`" };
                ("a grid of `chars` takes char patterns", shown, format)
            }
        };
        let error = Diagnostic::new(code::BAD_PATTERN, message)
            .label(span, if is_char { "this is a char" } else { "this is a number" });
        let (error, reading) = match self.first_grid {
            Some(grid) => (
                error.label(grid.span, "the grid is read here"),
                format!("read the grid as {formats}"),
            ),
            None => (
                error,
                format!(
                    "add `read grid of {}`: with no `read grid`, it is read as `chars`",
                    formats.trim_matches('`')
                ),
            ),
        };
        self.fail(match is_digit {
            true => error.help(format!("write `{mended}`, or {reading}")).fix(span, mended),
            false => error.help(reading),
        })
    }

    fn glyph(&mut self, id: ExprId) -> Option<Value> {
        let span = self.span(id);
        let error = Diagnostic::new(code::BAD_DECLARATION, "a glyph is one char in single quotes")
            .label(span, "");
        match &self.tree[id].kind {
            ExprKind::Literal(glyph @ Value::Char(_)) => Some(glyph.clone()),
            ExprKind::Broken => None,
            _ => match self.source(id).trim_matches('"') {
                one if one.chars().count() == 1 => self.fail(in_single_quotes(error, one, span)),
                _ => self.fail(error.help("write it as in `glyph '#'`")),
            },
        }
    }

    fn color(&mut self, id: ExprId) -> Option<[u8; 3]> {
        let (span, kind) = (self.span(id), &self.tree[id].kind);
        let rgb = match kind {
            ExprKind::Broken => return None,
            ExprKind::Name(name) => {
                COLORS.iter().find(|color| color.0 == name).map(|color| color.1)
            }
            ExprKind::Literal(Value::Text(text)) => text
                .strip_prefix('#')
                .filter(|digits| digits.len() == 6 && digits.bytes().all(|b| b.is_ascii_hexdigit()))
                .and_then(|digits| u32::from_str_radix(digits, 16).ok()),
            _ => None,
        };
        if let Some([_, red, green, blue]) = rgb.map(u32::to_be_bytes) {
            return Some([red, green, blue]);
        }
        let names = || COLORS.iter().map(|color| color.0);
        let word = self.source(id).trim_matches('"');
        let error =
            Diagnostic::new(code::BAD_DECLARATION, format!("`{}` is not a colour", self.quote(id)))
                .label(span, "");
        self.fail(match names().find(|name| *name == word).or_else(|| nearest(word, names())) {
            Some(name) => error.help(format!("did you mean `{name}`?")).fix(span, name),
            None => error.help(format!(
                "write `\"#rrggbb\"`, or one of {}",
                names().collect::<Vec<_>>().join(", ")
            )),
        })
    }

    /// Gives each field its value past the border.
    pub(super) fn outside_values(&mut self) {
        let (Edges::Kind(kind) | Edges::Grow(kind)) = self.program.edges else { return };
        for index in 0..self.symbols.len() {
            let symbol = &self.symbols[index];
            let (Meaning::Field(id), definition) = (symbol.meaning, symbol.definition) else {
                continue;
            };
            let field = &self.program.fields[id.index()];
            let (span, ty) = (field.span, field.ty);
            let outside = match (definition, field.first) {
                (Some(_), None) => continue,
                (_, Some(first)) => (Uses::CELL | Uses::KINDS | Uses::BOUND)
                    .contains(self.program.graph[first].uses)
                    .then_some(first),
                (None, None) => self
                    .pattern_value(kind, id, ty)
                    .map(|value| self.add(Op::Literal(value), ty, span)),
            };
            self.program.fields[id.index()].outside = outside;
            if outside.is_none()
                && self.program.edges == Edges::Grow(kind)
                && !self.report.has_errors()
            {
                self.report.add(self.no_blank_value(kind, id));
            }
        }
    }

    /// The first value written in a kind's pattern, if this is the field that would keep it.
    fn pattern_value(&self, kind: KindId, field: FieldId, ty: Type) -> Option<Value> {
        let first =
            self.program.kinds[kind.index()].pattern.iter().find_map(|pattern| match pattern {
                Pattern::Between(low, high) => low.clone().or_else(|| high.clone()),
                _ => None,
            });
        fitted(first.filter(|_| self.first_field() == Some(field))?, ty)
    }

    fn no_blank_value(&self, kind: KindId, id: FieldId) -> Box<Diagnostic> {
        let (field, kind) =
            (&self.program.fields[id.index()], &self.program.kinds[kind.index()].name);
        let help = match field.first {
            Some(_) => "give it a constant first value, and set the grid's own cells with a \
                        `start`"
                .to_owned(),
            None if self.first_field() == Some(id) => {
                format!("give `{kind}` a pattern with a value: blank cells hold that")
            }
            None => "only the first grid can have an `as` field here".to_owned(),
        };
        Diagnostic::new(
            code::NOT_UNDER_GROW,
            format!("blank cells have no value for `{}`", field.name),
        )
        .label(field.span, "")
        .label(self.edges_span, "this makes the grid endless")
        .help(help)
    }
}

/// Offers the chars of `text` as a pattern.
pub(super) fn in_single_quotes(error: Box<Diagnostic>, text: &str, span: Span) -> Box<Diagnostic> {
    let quote =
        |c: char| if c == '"' { "'\"'".to_owned() } else { format!("'{}'", c.escape_debug()) };
    let chars: Vec<String> = text.chars().take(9).map(quote).collect();
    match chars.len() {
        1 => error.help(format!("write `{}`", chars[0])).fix(span, &chars[0]),
        2..9 => error.help(format!(
            "each cell is one char; for any of these, write `{}`",
            chars.join(" | ")
        )),
        _ => error.help("write one char, as in `'#'`"),
    }
}
