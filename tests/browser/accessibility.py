"""What axe-core finds against WCAG AA, in light and in dark."""

from axe_playwright_python.sync_playwright import Axe

WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
COLOUR_RULES = ["color-contrast", "link-in-text-block"]  # all that a theme can change
# Contrast takes most of axe's time, and a table has hundreds of texts that look alike. So it is
# judged for the first few of each look. axe cannot judge a figure's own text, which has a `fill`.
RUN = """async ([theme, runOnly]) => {
    document.documentElement.dataset.bsTheme = theme;
    document.getAnimations().forEach(running => running.transitionProperty && running.finish());
    const seen = new Map(), judged = [];
    const mark = (part, behind) => {
        if (part.matches(".main-svg")) return;
        const { backgroundColor, backgroundImage, opacity, color, font } = getComputedStyle(part);
        behind += backgroundColor + backgroundImage + opacity;
        const texts = [...part.childNodes].filter(node => node.nodeType === Node.TEXT_NODE);
        if ((part.value || texts.some(text => text.data.trim())) && part.checkVisibility()) {
            const look = part.tagName + behind + color + font;
            if (seen.set(look, (seen.get(look) ?? 0) + 1).get(look) <= 3) judged.push(part);
        }
        for (const child of part.children) mark(child, behind);
    };
    mark(document.body, "");
    const hiding = Object.assign(document.createElement("style"), {
        textContent: ".main-svg > * { display: none }",
    });
    document.head.append(hiding);
    judged.forEach(part => part.toggleAttribute("data-judged", true));
    axe.configure({rules: [{id: "color-contrast", selector: "[data-judged]"}]});
    const found = await axe.run({runOnly, resultTypes: ["violations"], selectors: false});
    judged.forEach(part => part.removeAttribute("data-judged"));
    hiding.remove();
    return found.violations.flatMap(rule => rule.nodes.map(node => [rule.id, node.html]));
}"""


def violations_of(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {Axe().axe_script} }}")
    return [
        f"{theme}: {rule}: {markup[:160]}"
        for theme, rules in (("dark", COLOUR_RULES), ("light", WCAG_AA))
        for rule, markup in page.evaluate(RUN, [theme, rules])
    ]
