"""The network of a result: how its links are loaded when nothing has failed."""

from matplotlib.figure import Figure

from faultline._drawing import colour, legend, new_axes
from faultline._markup import element, image, joined
from faultline._text import Results, as_list, labels_of, percent
from faultline.result import Result

__all__ = ["link_loads", "section"]


def link_loads(result: Result, collective: str) -> Figure:
    """How many links of each tier have each load, while one collective runs."""
    links = result.fabric["links"].sel(collective=collective)
    figure, axes = new_axes(2.6)
    tiers = list(links["tier"].values)
    width = 0.045 * max(1.0, float(links["load"].max()) / 2) / len(tiers)
    bars = [axes.bar(links["load"].values + (index - (len(tiers) - 1) / 2) * width,
                     links.sel(tier=tier).values, width, color=colour(index))[0]
            for index, tier in enumerate(tiers)]
    legend(axes, bars, tiers)
    axes.axvline(1, color="#444444", linestyle="--", linewidth=1)
    axes.set(xlabel="Load", ylabel="Links", yscale="log", ylim=(0.7, None))
    return figure


def section(results: Results) -> str:
    each = as_list(results)
    parts = []
    for label, result in zip(labels_of(each), each):
        if "links" not in result.fabric:
            continue
        for collective in result.fabric["collective"].values:
            share = float(result.fabric["bus_bandwidth"].sel(collective=collective))
            owner = f"{label}: " if len(each) > 1 else ""
            text = (f"{owner}With {result.fabric.attrs['routing']}, the {collective} traffic gets "
                    f"{percent(share)} of its ideal bus bandwidth.")
            parts += [element("p", text),
                      image(link_loads(result, collective), f"Link loads of {collective} traffic")]
    note = ("With no fault; of ECMP, in its median hashing. A link with a load above 1 holds its "
            "flows back.")
    heading = element("h2", "Link loads") + element("p", note, "note")
    return heading + joined(parts) if parts else ""
