//! Between byte offsets and the protocol's positions, in the negotiated encoding.

use gen_lsp_types::Position;

use crate::source::SourceFile;

/// What the `character` of a position counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn units(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }

    /// A position past the end of its line, or of the text, stands for that end. One within a
    /// character stands for its start.
    pub fn offset(self, file: &SourceFile, position: Position) -> u32 {
        let Some(&start) = file.line_starts().get(position.line as usize) else {
            return file.text.len() as u32;
        };
        let mut units = 0;
        let line = file.text[start as usize..].chars().take_while(|&character| {
            units += self.units(character);
            units <= position.character && !matches!(character, '\r' | '\n')
        });
        start + line.map(|character| character.len_utf8() as u32).sum::<u32>()
    }
}

/// Finds positions in logarithmic time, however long a line is.
#[derive(Debug)]
pub struct Columns {
    /// The end of each non-ASCII character, and how many more bytes than units lie before it.
    surplus: Vec<(u32, u32)>,
}

impl Columns {
    pub fn new(text: &str, encoding: Encoding) -> Self {
        let text = if text.is_ascii() { "" } else { text };
        let wide = text.char_indices().filter(|(_, character)| !character.is_ascii());
        let surplus = wide.scan(0, |surplus, (at, character)| {
            *surplus += character.len_utf8() as u32 - encoding.units(character);
            Some(((at + character.len_utf8()) as u32, *surplus))
        });
        Self { surplus: surplus.collect() }
    }

    pub fn position(&self, file: &SourceFile, offset: u32) -> Position {
        // No position lies between the two bytes of a line end.
        let (before, after) = file.text.as_bytes().split_at(offset as usize);
        let offset = offset - u32::from(before.ends_with(b"\r") && after.starts_with(b"\n"));
        let line = file.line_of(offset);
        Position::new(line as u32, self.units(offset) - self.units(file.line_starts()[line]))
    }

    fn units(&self, offset: u32) -> u32 {
        let before = &self.surplus[..self.surplus.partition_point(|&(end, _)| end <= offset)];
        offset - before.last().map_or(0, |&(_, surplus)| surplus)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_counts_its_own_units_after_every_line_end() {
        let file = SourceFile::new("a", "é\r\n€\r😀\né€😀x");
        let x = file.text.len() as u32 - 1;
        for (encoding, column) in [(Encoding::Utf8, 9), (Encoding::Utf16, 4), (Encoding::Utf32, 3)]
        {
            let position = Position::new(3, column);
            assert_eq!(Columns::new(&file.text, encoding).position(&file, x), position);
            assert_eq!(encoding.offset(&file, position), x);
        }
    }

    #[test]
    fn positions_that_do_not_exist_move_back() {
        let file = SourceFile::new("a", "a😀\r\nb");
        let offset = |line, column| Encoding::Utf16.offset(&file, Position::new(line, column));
        assert_eq!([offset(0, 2), offset(0, 99), offset(1, 99), offset(9, 0)], [1, 5, 8, 8]);
        let columns = Columns::new(&file.text, Encoding::Utf16);
        assert_eq!(columns.position(&file, 6), Position::new(0, 3));
    }
}
