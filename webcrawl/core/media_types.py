"""The names of the media types that webcrawl treats specially."""

PDF = "application/pdf"
RTF = "application/rtf"
XML = "application/xml"
XLS = "application/vnd.ms-excel"
_OFFICE = "application/vnd.openxmlformats-officedocument."
DOCX = _OFFICE + "wordprocessingml.document"
PPTX = _OFFICE + "presentationml.presentation"
XLSX = _OFFICE + "spreadsheetml.sheet"
BINARY = "application/octet-stream"
CSS = "text/css"
# Not every system's table of types has these, or has them by these names.
ENDINGS = {DOCX: ".docx", PPTX: ".pptx", XLSX: ".xlsx", XLS: ".xls", RTF: ".rtf", XML: ".xml"}
