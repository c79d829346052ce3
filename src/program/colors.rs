//! The colour of each kind, for pictures that are written and for those that are read.

use rustc_hash::FxHashSet;

use super::Program;

pub(crate) type Rgb = [u8; 3];

/// A dark ground, then the set of Okabe and Ito, which people with any colour vision tell apart.
const DISTINCT: [u32; 9] =
    [0x1e222a, 0xe69f00, 0x56b4e9, 0x009e73, 0xf0e442, 0x0072b2, 0xd55e00, 0xcc79a7, 0xf2f2ee];

/// Colours that differ from each other, the clearest first.
pub(crate) fn distinct_colors() -> impl Iterator<Item = Rgb> {
    // An odd multiplier reaches every colour once.
    let scattered = (1..1_u32 << 24).map(|n| n.wrapping_mul(0x9e3779) & 0xff_ffff);
    let codes = DISTINCT.into_iter().chain(scattered.filter(|code| !DISTINCT.contains(code)));
    codes.map(u32::to_be_bytes).map(|[_, red, green, blue]| [red, green, blue])
}

impl Program {
    /// Each kind's `color`, or else one that no other kind has.
    pub fn kind_colors(&self) -> Vec<Rgb> {
        let declared: FxHashSet<Rgb> = self.kinds.iter().filter_map(|kind| kind.color).collect();
        let mut spare = distinct_colors().filter(|color| !declared.contains(color));
        let colors = self.kinds.iter().map(|kind| kind.color.or_else(|| spare.next()));
        colors.map(Option::unwrap_or_default).collect()
    }
}
