<?xml version="1.0" encoding="utf-8"?>
<posts>
<row Id="1" PostTypeId="1" AcceptedAnswerId="2" CreationDate="2026-03-14T09:30:00.000" Title="How do I boil an egg?" Body="&lt;p&gt;Soft&lt;/p&gt;" Tags="|eggs|" OwnerUserId="7" />
<row Id="2" PostTypeId="2" ParentId="1" CreationDate="2026-03-14T10:00:00.000" Score="12" Body="&lt;pre&gt;6 min&lt;/pre&gt;" OwnerUserId="8" />
</posts>
