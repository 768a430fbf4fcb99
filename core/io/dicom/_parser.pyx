"""Walks a DICOM data set (PS3.5 section 7) and keeps the raw values of the elements asked for."""

cdef unsigned int ITEM = 0xFFFEE000u, ITEM_END = 0xFFFEE00Du, SEQUENCE_END = 0xFFFEE0DDu
cdef unsigned int SHARED_GROUPS = 0x52009229u, PER_FRAME_GROUPS = 0x52009230u
cdef unsigned int PIXEL_DATA = 0x7FE00010u, UNDEFINED = 0xFFFFFFFFu
cdef int MAX_DEPTH = 32


cdef struct Element:
    unsigned int tag
    unsigned int length
    Py_ssize_t start  # of the value
    bint is_unknown  # VR UN, whose content is always implicit


cdef class Parser:
    """Raises EOFError where the data run out, with all that came before kept."""

    cdef const unsigned char* data
    cdef Py_ssize_t size
    cdef bytes content
    cdef dict wanted
    cdef bint big_endian
    cdef readonly dict top, shared
    cdef readonly list per_frame
    cdef readonly Py_ssize_t pixel_start, pixel_length

    def __init__(self, bytes content not None, dict wanted not None):
        self.content, self.wanted = content, wanted
        self.data, self.size = content, len(content)
        self.top, self.shared, self.per_frame = {}, {}, []
        self.pixel_start = self.pixel_length = -1

    def read_meta(self, Py_ssize_t at):
        """Reads group 2, and returns where the data set starts."""
        cdef Element element
        while self.number(at, 2) == 2:
            element = self.element(at, self.looks_explicit(at))
            at = self.keep(element, self.top)
        return at

    def read_data_set(self, Py_ssize_t at, bint big_endian):
        """Reads up to the pixel data. An encapsulated one has a `pixel_length` of -1."""
        cdef Element element
        # Some writers' transfer syntax is wrong about this, but the first element never is.
        cdef bint explicit = self.looks_explicit(at)
        self.big_endian = big_endian
        while at < self.size:
            element = self.element(at, explicit)
            if element.tag == PIXEL_DATA:
                self.pixel_start = element.start
                self.pixel_length = -1 if element.length == UNDEFINED else <Py_ssize_t> element.length
                return
            if element.tag == SHARED_GROUPS:
                at = self.sequence(element, explicit, self.shared, None, 1)
            elif element.tag == PER_FRAME_GROUPS:
                at = self.sequence(element, explicit, None, self.per_frame, 1)
            elif element.length == UNDEFINED:
                at = self.sequence(element, explicit, None, None, 1)
            else:
                at = self.keep(element, self.top)

    cdef Py_ssize_t sequence(
        self, Element element, bint explicit, dict found, list per_item, int depth
    ) except -1:
        """Pours all items, however nested, into `found`, or each into its own dict."""
        if depth > MAX_DEPTH:
            raise ValueError("sequences nest too deeply")
        cdef Py_ssize_t at = element.start
        cdef Element item
        explicit = explicit and not element.is_unknown
        while element.length == UNDEFINED or at < element.start + element.length:
            item = self.element(at, False)
            if item.tag == SEQUENCE_END:
                return item.start
            if item.tag != ITEM:
                raise ValueError("a sequence holds something other than items")
            if per_item is not None:
                found = {}
                per_item.append(found)
            if found is None and item.length != UNDEFINED:
                at = self.end(item)
            else:
                at = self.item(item, explicit, found, depth)
        return at

    cdef Py_ssize_t item(self, Element item, bint explicit, dict found, int depth) except -1:
        cdef Py_ssize_t at = item.start
        cdef Element element
        while item.length == UNDEFINED or at < item.start + item.length:
            element = self.element(at, explicit)
            if element.tag == ITEM_END:
                return element.start
            if element.length == UNDEFINED or (found is not None and self.holds_items(element)):
                at = self.sequence(element, explicit, found, None, depth + 1)
            else:
                at = self.keep(element, found)
        return at

    cdef Py_ssize_t keep(self, Element element, dict found) except -1:
        """The first value wins: standard groups precede private ones that repeat their tags."""
        cdef Py_ssize_t end = self.end(element)
        if found is not None and element.length:
            name = self.wanted.get(element.tag)
            if name is not None and name not in found:
                found[name] = self.data[element.start:end]
        return end

    cdef Element element(self, Py_ssize_t at, bint explicit) except *:
        cdef Element element = Element(self.tag(at), self.number(at + 4, 4), at + 8, False)
        if not explicit or element.tag >> 16 == 0xFFFE:
            return element
        cdef unsigned char first = self.data[at + 4], second = self.data[at + 5]
        element.is_unknown = first == c"U" and second == c"N"
        if (
            first == c"O"
            or (first == c"S" and second in b"QV")
            or (first == c"U" and second in b"CNRTV")
        ):
            element.length, element.start = self.number(at + 8, 4), at + 12
        else:
            element.length = self.number(at + 6, 2)
        return element

    cdef bint holds_items(self, Element element) except -1:
        return element.length >= 8 and element.tag != PIXEL_DATA and self.tag(element.start) == ITEM

    cdef bint looks_explicit(self, Py_ssize_t at) except -1:
        self.number(at + 4, 2)
        return c"A" <= self.data[at + 4] <= c"Z" and c"A" <= self.data[at + 5] <= c"Z"

    cdef Py_ssize_t end(self, Element element) except -1:
        if element.length > self.size - element.start:
            raise EOFError
        return element.start + element.length

    cdef unsigned int tag(self, Py_ssize_t at) except? 0:
        return self.number(at, 2) << 16 | self.number(at + 2, 2)

    cdef unsigned int number(self, Py_ssize_t at, int width) except? 0:
        """The only place, after `end`, that decides whether bytes may be read."""
        if at < 0 or at > self.size - width:
            raise EOFError
        cdef unsigned int value = 0
        cdef int byte
        for byte in range(width):
            value = value << 8 | self.data[at + (byte if self.big_endian else width - 1 - byte)]
        return value
