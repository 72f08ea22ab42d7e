# The published figures on grouping names. TE_NER_DATA is the folder that holds names/*.tsv.gz.
.PHONY: names-results names-poster names-comparison names-ablation names-scale

# $(call names_run,NOTEBOOK,PARAMETERS)
names_run = $(call run,names_$(1),names,$(2))
names_long = -p part long -p seeds 1 -p poster False

names-results: names-poster names-comparison names-ablation

names-poster: $(INSTALLED)
	$(call names_run,poster)

# The two longest lists meet token_set_ratio alone, with both linkages. That takes 7 GB for people.
names-comparison: $(INSTALLED)
	$(call names_run,comparison,-p data people)
	$(call names_run,comparison,-p data cities)
	$(call names_run,comparison,-p data diseases)
	$(call names_run,comparison,-p data people $(names_long) -p similarity token_set_ratio)
	$(call names_run,comparison,-p data cities $(names_long) -p similarity token_set_ratio)
	$(call names_run,comparison,-p data diseases $(names_long))

names-ablation: $(INSTALLED)
	$(call names_run,ablation)

# This one is timed: run it on an idle machine.
names-scale: $(INSTALLED)
	$(call names_run,scale)
