"""Junction trees over binary loci: maximisation, marginals, fitting and sampling."""
