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
SCRIPTS = ("text/javascript", "application/javascript", "application/x-javascript")
# Some systems' tables of media types lack these, or have them under other names.
ENDINGS = {DOCX: ".docx", PPTX: ".pptx", XLSX: ".xlsx", XLS: ".xls", RTF: ".rtf", XML: ".xml"}
