# table: {row: the arguments of train.py}. "x3" at the end asks for three seeds. A "no knowledge" row is the control of those below it.
# "without its facts" takes the judgement of the next row's run, which no fact reaches: the same weights and compute.
mini:
  no knowledge: configs/csqa-mini-no-knowledge.yaml x3
  shuffled links: configs/csqa-mini.yaml data.shuffle_knowledge=true
  links: configs/csqa-mini.yaml x3
  paths, 2 hops: configs/csqa-mini.yaml knowledge.selector=paths knowledge.options.hops=2 knowledge.options.size=6 x3
minilm:
  no knowledge: configs/csqa-quick.yaml knowledge=null x3
  shuffled links: configs/csqa-quick.yaml data.shuffle_knowledge=true
  links: configs/csqa-quick.yaml x3
  paths, 1 hop: configs/csqa-quick.yaml knowledge.selector=paths knowledge.options.hops=1 knowledge.options.size=6
  paths, 2 hops: configs/csqa-quick.yaml knowledge.selector=paths knowledge.options.hops=2 knowledge.options.size=6 x3
  paths, 3 hops: configs/csqa-quick.yaml knowledge.selector=paths knowledge.options.hops=3 knowledge.options.size=6
  tree: configs/csqa-quick.yaml knowledge.selector=tree
  cckg, template: configs/csqa-cckg-full.yaml knowledge.describe=[template] knowledge.corpus=null knowledge.paraphrase.beams=4
  cckg, paraphrase: configs/csqa-cckg-full.yaml knowledge.describe=[paraphrase]
  cckg, retrieval: configs/csqa-cckg-full.yaml knowledge.describe=[retrieval]
  cckg, full: configs/csqa-cckg-full.yaml
  Bian et al.: configs/csqa-bian.yaml
  CoS-E: >-
    configs/csqa-quick.yaml reader.knowledge_tokens=32
    data.explanations=["${KAQA_DATA}/cose/cose_train_v1.11_processed.jsonl","${KAQA_DATA}/cose/cose_dev_v1.11_processed.jsonl"]
signals:
  no knowledge: without its facts
  links: configs/csqa-quick.yaml reader.knowledge_tokens=0
  links, 891k graph: configs/csqa-quick.yaml reader.knowledge_tokens=0 knowledge.kg=runs/conceptnet-891k
  paths, 1 hop: configs/csqa-quick.yaml reader.knowledge_tokens=0 knowledge.selector=paths knowledge.options.size=6 knowledge.options.hops=1
  paths, 2 hops: configs/csqa-quick.yaml reader.knowledge_tokens=0 knowledge.selector=paths knowledge.options.size=6 knowledge.options.hops=2
  paths, 3 hops: configs/csqa-quick.yaml reader.knowledge_tokens=0 knowledge.selector=paths knowledge.options.size=6 knowledge.options.hops=3
  tree: configs/csqa-quick.yaml reader.knowledge_tokens=0 knowledge.selector=tree
deberta:
  no knowledge: without its facts
  links: configs/csqa.yaml
  no knowledge, first network: without its facts
  links, first network: configs/csqa.yaml ensemble=[]
  no knowledge, second network: without its facts
  links, second network: configs/csqa.yaml ensemble=[] reader.share_question=true
  no knowledge, third network: without its facts
  links, third network: configs/csqa.yaml ensemble=[] reader.model=MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
wsc:
  no knowledge: without its facts
  links: configs/wsc.yaml
hellaswag:
  no knowledge: without its facts
  links: configs/hellaswag.yaml
socialiqa:
  no knowledge: without its facts
  links: configs/socialiqa.yaml
