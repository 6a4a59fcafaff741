EVERYCASE ?= everycase

# The note is built only if its claims verify and its committed table is up to date.
note.pdf: note.tex check
	pdflatex -interaction=batchmode -halt-on-error note.tex
	pdflatex -interaction=batchmode -halt-on-error note.tex

check:
	$(EVERYCASE) verify note.claims
	$(EVERYCASE) table note.claims --format tex --check seeds.tex

# Run this after editing the table in note.claims.
table:
	$(EVERYCASE) table note.claims --format tex --output seeds.tex

.PHONY: check table
