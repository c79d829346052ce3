//! The places of the cells, as squares or as hexagons.

/// Where the cells lie.
pub(crate) struct Lattice {
    /// The width of a cell.
    pub scale: usize,
    /// The top left corner of each layer.
    pub layers: Vec<[usize; 2]>,
    pub rows: usize,
    pub cols: usize,
    /// If the cells are hexagons: whether the first row is shifted right.
    pub is_first_row_shifted: Option<bool>,
    pub has_borders: bool,
    /// The size of the labels, if they fit.
    pub label_size: Option<f64>,
}

impl Lattice {
    pub fn is_hex(&self) -> bool {
        self.is_first_row_shifted.is_some()
    }

    /// The height of a cell, and that from one row to the next.
    pub fn heights(&self) -> [f64; 2] {
        let shares = if self.is_hex() { [2.0 / 3_f64.sqrt(), 0.75_f64.sqrt()] } else { [1.0; 2] };
        shares.map(|share| share * self.scale as f64)
    }

    /// The width and the height of a layer.
    pub fn layer_size(&self) -> [usize; 2] {
        let ([height, pitch], shift) = (self.heights(), self.scale.div_ceil(2));
        let width = self.cols * self.scale + if self.is_hex() { shift } else { 0 };
        [width, (height + (self.rows - 1) as f64 * pitch).ceil() as usize]
    }

    pub fn middle(&self, index: usize) -> [f64; 2] {
        let (row, col) = (index / self.cols % self.rows, index % self.cols);
        let ([left, top], [height, pitch]) =
            (self.layers[index / self.cols / self.rows], self.heights());
        let is_shifted = self.is_first_row_shifted == Some(row % 2 == 0);
        let across = col as f64 + if is_shifted { 1.0 } else { 0.5 };
        [left as f64 + across * self.scale as f64, top as f64 + height / 2.0 + row as f64 * pitch]
    }

    /// The corners of a cell, from its middle.
    pub fn outline(&self) -> Vec<[f64; 2]> {
        let (x, y) = (self.scale as f64 / 2.0, self.heights()[0] / 2.0);
        match self.is_hex() {
            true => vec![
                [0.0, -y],
                [x, -y / 2.0],
                [x, y / 2.0],
                [0.0, y],
                [-x, y / 2.0],
                [-x, -y / 2.0],
            ],
            false => vec![[-x, -y], [x, -y], [x, y], [-x, y]],
        }
    }
}
