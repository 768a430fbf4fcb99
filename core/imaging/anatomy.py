"""What is known about structures by name: spellings, nesting, colours and clinical codes.

Any other name is valid too; it simply has no code and encloses nothing.
"""

import re
from dataclasses import dataclass

from pelvica.core.imaging.structure import Structure


@dataclass(frozen=True)
class Term:
    name: str
    label: int  # the value it takes where a file gives none
    colour: str
    planning_name: str  # AAPM TG-263, or in its style where it has none
    snomed: tuple[str, str] | None  # SNOMED CT code and meaning
    spellings: str = ""  # other names, as lower-case letters and digits alone
    within: str = "body"
    category: tuple[str, str] = ("91723000", "Anatomical Structure")  # DICOM's CID 7150


# The colours start from Okabe and Ito's, which stay distinct under every common colour blindness.
TERMS = (
    Term("body", 1, "#cc79a7", "Body", ("38266002", "Entire body"),
         "external outline bodyoutline patientoutline outercontour", within=""),
    Term("bone", 2, "#56b4e9", "Bone", ("272673000", "Bone"),
         "bones bonepelvic pelvicbone pelvicbones"),
    Term("bladder", 3, "#f0e442", "Bladder", ("89837001", "Urinary bladder"), "urinarybladder"),
    Term("rectum", 4, "#009e73", "Rectum", ("34402009", "Rectum"), "rektum"),
    Term("prostate", 5, "#e69f00", "Prostate", ("41216001", "Prostate"),
         "prostata prostategland wholegland wholeprostate wg"),
    Term("central_gland", 6, "#648fff", "Prostate_CG", None,
         "cg prostatecentralgland", within="prostate"),
    Term("peripheral_zone", 7, "#dc6bd0", "Prostate_PZ",
         ("279706003", "Peripheral zone of the prostate"), "pz", within="prostate"),
    Term("transition_zone", 8, "#9c8cff", "Prostate_TZ",
         ("399384005", "Transition zone of the prostate"), "tz", within="prostate"),
    Term("tumour", 9, "#f2552c", "GTVp", ("108369006", "Neoplasm"),
         "tumor gtv gtvprimary gtvt primarytumour primarytumor rectaltumour rectaltumor",
         category=("49755003", "Morphologically Abnormal Structure")),
    Term("lumen", 10, "#44d7c8", "Rectum_Lumen", None, "rectallumen", within="rectum"),
)  # fmt: skip
PALETTE = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#648fff", "#f2552c", "#44d7c8")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


_BY_SPELLING = {
    _letters(spelling): term
    for term in TERMS
    for spelling in (term.name, term.planning_name, *term.spellings.split())
}


def term_for(text: str) -> Term | None:
    """The known structure that a name means, whatever its case, spelling or punctuation."""
    return _BY_SPELLING.get(_letters(text))


def canonical_name(text: str) -> str:
    """Tumor, GTVp and gtv_p all give "tumour"; an unknown name is only trimmed."""
    term = term_for(text)
    return term.name if term else text.strip()


def display_name(name: str) -> str:
    """For people to read. A bare number is the name of a label that its file did not name."""
    if name.isdecimal():
        return f"Label {name}"
    term = term_for(name)
    return name.replace("_", " ").capitalize() if term and term.name == name else name


def colour_of(structure: Structure) -> str:
    """As "#rrggbb": the structure's own, else its term's, else one by label value."""
    term = term_for(structure.name)
    by_label = PALETTE[(structure.label - 1) % len(PALETTE)]
    return structure.colour or (term.colour if term else by_label)


def encloses(outer: str, inner: str) -> bool:
    """Whether anatomy puts one structure inside another. The body holds any other."""
    outer, inner = canonical_name(outer), canonical_name(inner)
    if outer == "body":
        return inner != "body"
    term = term_for(inner)
    return term is not None and term.within == outer
