//! The few values that are needed of GDAL's XML. They are looked up, and the rest is not parsed.

/// The attributes and the text of each element with this name.
fn elements<'x>(xml: &'x str, name: &'x str) -> impl Iterator<Item = (&'x str, String)> {
    xml.split('<').filter_map(move |tag| {
        let (attributes, text) = tag.strip_prefix(name)?.split_once('>')?;
        let entities = [("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
        let plain = |text: String, (entity, c): (&str, &str)| text.replace(entity, c);
        (attributes.is_empty() || attributes.starts_with(char::is_whitespace))
            .then(|| (attributes, entities.into_iter().fold(text.trim().into(), plain)))
    })
}

pub(super) fn text_of(xml: &str, name: &str) -> Option<String> {
    elements(xml, name).map(|element| element.1).find(|text| !text.is_empty())
}

/// The text of the `Item` that has this role.
pub(super) fn item(xml: &str, role: &str) -> Option<String> {
    let role = format!("role=\"{role}\"");
    elements(xml, "Item").find(|item| item.0.contains(&role)).map(|item| item.1)
}
