<?xml version="1.0" encoding="utf-8"?>
<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">
<page><title>Jaguar (disambiguation)</title><ns>0</ns><revision><text>A [[jaguar]] is a cat.
== Firms ==
* [[Jaguar Cars|Jaguar]], a maker of ''cars''
{{disambiguation}}</text></revision></page>
</mediawiki>
