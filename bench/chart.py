"""A bar chart as SVG."""

from html import escape

from report import figure

WIDTH, LABELS, ROW = 720, 220, 22


def bar_chart(title: str, groups: dict[str, dict[str, float]]) -> str:
    scale = (WIDTH - LABELS - 60) / max(
        value for bars in groups.values() for value in bars.values()
    )
    parts = [f'<text x="10" y="22" font-size="15" font-weight="bold">{escape(title)}</text>']
    y = 30
    for heading, bars in groups.items():
        y += ROW + 6
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{escape(heading)}</text>')
        for label, value in bars.items():
            y += ROW
            colour = "#1f6feb" if label.startswith("ration") else "#9aa4af"
            parts += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{LABELS}" y="{y - 13}" width="{value * scale:.0f}" height="16" '
                f'fill="{colour}"/>',
                f'<text x="{LABELS + value * scale + 6:.0f}" y="{y}">{figure(value)}</text>',
            ]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 16}" '
        'font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
