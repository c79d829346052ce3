//! From a name to its declaration and its uses, and renaming.

use gen_lsp_types::{Location, Range, WorkspaceEdit};

use super::document::Document;
use crate::check::outline::{Outline, Target};
use crate::diagnostic::Span;
use crate::syntax::words;

impl Document {
    /// The index of the declaration whose name stands here, and the name's place.
    fn declared_at(&self, offset: usize) -> Option<(usize, Span)> {
        let mention = self.outline.mention_at(offset)?;
        let Target::Declared(index) = mention.target else { return None };
        Some((index, mention.span))
    }

    pub fn definition(&self, offset: usize) -> Option<Location> {
        Some(self.location(self.outline.declarations[self.declared_at(offset)?.0].span))
    }

    pub fn references(&self, offset: usize, with_declaration: bool) -> Option<Vec<Location>> {
        let (index, _) = self.declared_at(offset)?;
        let is_wanted =
            |span: &Span| with_declaration || *span != self.outline.declarations[index].span;
        Some(
            self.outline
                .places_of(index)
                .filter(is_wanted)
                .map(|span| self.location(span))
                .collect(),
        )
    }

    pub fn renamable(&self, offset: usize) -> Option<Range> {
        Some(self.range(self.declared_at(offset)?.1))
    }

    /// The renamed file is checked, so that a new name never captures another's uses.
    pub fn rename(&self, offset: usize, name: &str) -> Result<WorkspaceEdit, String> {
        let (index, _) =
            self.declared_at(offset).ok_or("only a name that the file declares can be renamed")?;
        if !words::is_name(name) {
            return Err(format!("`{name}` is reserved, or is not a name"));
        }
        if self.outline.has_errors() {
            return Err("mend the file's errors first: they may hide uses of this name".to_owned());
        }
        let (mut renamed, mut copied) = (String::new(), 0);
        for span in self.outline.places_of(index) {
            renamed.extend([&self.text[copied..span.start], name]);
            copied = span.end;
        }
        let after = Outline::of(&(renamed + &self.text[copied..]));
        let targets = |outline: &Outline| -> Vec<Target> {
            outline.mentions.iter().map(|mention| mention.target).collect()
        };
        if after.has_errors() || targets(&after) != targets(&self.outline) {
            return Err(format!("`{name}` already means something else in this file"));
        }
        Ok(self.change(self.outline.places_of(index), name))
    }
}
